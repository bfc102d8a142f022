#include "scan/evidence.h"

#include <algorithm>

#include "scan/likeness.h"

namespace magnet::scan {
namespace {

// Bounds the work for two large sets.
constexpr size_t kVariantsTried = 8;

// One of each run of exact copies.
Copies variants_in(const Copies& set) {
  Copies variants;
  for (const Function* one : set) {
    if (variants.empty() || variants.back()->stretch.exact != one->stretch.exact)
      variants.push_back(one);
    if (variants.size() == kVariantsTried) break;
  }
  return variants;
}

}  // namespace

Evidence::Evidence(const Copies& a, const Copies& b) {
  const std::vector<uint32_t>& x = a[0]->definition->signature.tokens;
  const std::vector<uint32_t>& y = b[0]->definition->signature.tokens;
  const auto [left_of_x, left_of_y] = std::mismatch(x.rbegin(), x.rend(), y.rbegin(), y.rend());
  only_adds_a_prefix = left_of_x == x.rend() || left_of_y == y.rend();

  const Copies others = variants_in(b);
  std::vector<StepBag> bags;
  for (const Function* other : others) bags.emplace_back(*other);
  for (const Function* one : variants_in(a)) {
    const StepBag bag(*one);
    for (size_t i = 0; i < others.size(); ++i) {
      const double by_steps = bag.likeness(bags[i]);
      const double by_names = share_of_names(*one->definition, *others[i]->definition);
      likeness = std::max(likeness, by_steps);
      names = std::max(names, by_names);
      both = std::max(both, (by_steps + by_names) / 2);
    }
  }
}

bool Evidence::shows_a_plain_copy() const {
  return only_adds_a_prefix || names >= 0.5 || likeness >= kCopyLikeness || both >= 0.4;
}

}  // namespace magnet::scan
