#include "data/pair_sampling.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace magnet {
namespace {

uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(value) * numerator / denominator);
}

// Picks `wanted` ascending numbers below `available`: one from each of as many equal stretches.
class StratifiedPicker {
 public:
  StratifiedPicker(uint64_t available, uint64_t wanted, uint64_t seed)
      : available_(available), wanted_(wanted), random_(seed) {
    pick();
  }

  // Moves over the next `count` numbers, and visits the place among them of each that is picked.
  template <class Visit>
  void advance(uint64_t count, const Visit& visit) {
    for (; picked_ < passed_ + count; pick()) visit(picked_ - passed_);
    passed_ += count;
  }

 private:
  void pick() {
    if (stretch_ == wanted_) {
      picked_ = UINT64_MAX;
      return;
    }
    const uint64_t start = scale(available_, stretch_, wanted_);
    picked_ = start + random_.below(scale(available_, ++stretch_, wanted_) - start);
  }

  uint64_t available_;
  uint64_t wanted_;
  Random random_;
  uint64_t stretch_ = 0;
  uint64_t picked_ = 0;
  uint64_t passed_ = 0;
};

}  // namespace

PairCounts sample_size(PairCounts available, uint64_t max_pairs,
                       std::optional<double> clone_share) {
  uint64_t total = std::min(max_pairs, available.total());
  if (total == 0) return {};
  if (!clone_share) {
    const uint64_t clones = scale(available.clones, total, available.total());
    return {clones, total - clones};
  }
  const auto fit = [&](uint64_t supply, double share) {
    const double most = std::round(static_cast<double>(supply) / share);
    if (most < static_cast<double>(total)) total = static_cast<uint64_t>(most);
  };
  if (*clone_share > 0) fit(available.clones, *clone_share);
  if (*clone_share < 1) fit(available.others, 1 - *clone_share);
  const uint64_t clones =
      std::min<uint64_t>(available.clones, std::llround(static_cast<double>(total) * *clone_share));
  return {clones, std::min(available.others, total - clones)};
}

PairCounts count_pairs(const PairStream& pairs) {
  PairCounts counts;
  pairs([&](const SourcePair& pair) { ++(pair.clone ? counts.clones : counts.others); });
  return counts;
}

PairStream sample_pairs(PairStream pairs, PairCounts available, PairCounts wanted, uint64_t seed) {
  return [=, pairs = std::move(pairs)](const PairVisitor& visit) {
    Random random(seed);
    PairCounts left = available;
    PairCounts needed = wanted;
    // Knuth's algorithm S, for each label.
    pairs([&](const SourcePair& pair) {
      const auto label = pair.clone ? &PairCounts::clones : &PairCounts::others;
      if (random.below((left.*label)--) >= needed.*label) return;
      --(needed.*label);
      visit(pair);
    });
  };
}

ClassPairs::ClassPairs(std::vector<uint32_t> members, const FragmentTable& fragments)
    : members_(std::move(members)), class_ends_(members_.size()) {
  const auto class_of = [&](uint32_t member) -> auto& { return fragments[member].class_name; };
  std::ranges::sort(members_, {},
                    [&](const uint32_t& member) { return std::tie(class_of(member), member); });
  for (size_t i = members_.size(), end = i; i-- > 0;) {
    if (class_of(members_[i]) != class_of(members_[end - 1])) end = i + 1;
    class_ends_[i] = end;
    counts_.clones += end - i - 1;
    counts_.others += members_.size() - end;
  }
}

void ClassPairs::visit_sample(PairCounts wanted, uint64_t seed, const PairVisitor& visit) const {
  StratifiedPicker clones(counts_.clones, wanted.clones, mix(seed, 0));
  StratifiedPicker others(counts_.others, wanted.others, mix(seed, 1));
  for (size_t i = 0; i < members_.size(); ++i) {
    const size_t end = class_ends_[i];
    clones.advance(end - i - 1,
                   [&](uint64_t place) { visit({{members_[i], members_[i + 1 + place], true}}); });
    others.advance(members_.size() - end,
                   [&](uint64_t place) { visit({{members_[i], members_[end + place], false}}); });
  }
}

}  // namespace magnet
