#include "eval/class_pairs.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/random.h"

namespace magnet {
namespace {

constexpr size_t kMostAnchors = 10'000;

std::vector<Pair> pairs_from_classes(const std::vector<std::vector<uint32_t>>& classes) {
  std::vector<uint32_t> all;  // class after class
  for (const auto& members : classes) all.insert(all.end(), members.begin(), members.end());
  if (classes.size() < 2) return {};
  const size_t anchors = std::min(all.size(), kMostAnchors);
  Random random(0);
  std::vector<Pair> pairs;
  auto own = classes.begin();
  for (size_t i = 0, start = 0; i < anchors; ++i) {
    const size_t at = i * all.size() / anchors;
    while (at >= start + own->size()) start += own++->size();
    const size_t size = own->size();
    if (size == 1) continue;
    const size_t mate = start + (at - start + 1 + random.below(size - 1)) % size;
    const size_t stranger = (start + size + random.below(all.size() - size)) % all.size();
    pairs.push_back({all[at], all[mate], /*clone=*/true});
    pairs.push_back({all[at], all[stranger], /*clone=*/false});
  }
  return pairs;
}

}  // namespace

std::vector<std::vector<uint32_t>> members_by_class(const Dataset& data, const std::string& split) {
  std::vector<std::vector<uint32_t>> classes;
  std::unordered_map<std::string_view, size_t> places;
  for (const uint32_t fragment : data.members_of(split)) {
    const std::string& name = data.fragment_class(fragment);
    if (name.empty()) continue;
    const auto [place, is_new] = places.try_emplace(name, classes.size());
    if (is_new) classes.emplace_back();
    classes[place->second].push_back(fragment);
  }
  return classes;
}

std::vector<Pair> judged_pairs(const Dataset& data, const std::string& split) {
  const SplitInfo& info = data.split(split);
  if (info.pairs + info.lost_pairs > 0) return data.read_pairs(split, 0, info.pairs);
  return pairs_from_classes(members_by_class(data, split));
}

bool can_choose_threshold(const Dataset& data, const std::string& split) {
  const SplitInfo& info = data.split(split);
  return info.pairs > 0 ? info.has_both_labels() : !judged_pairs(data, split).empty();
}

void require_both_labels(const Dataset& data, const std::string& split) {
  if (can_choose_threshold(data, split)) return;
  const SplitInfo& info = data.split(split);
  if (info.pairs > 0 || info.members == 0) {
    throw InputError("split {} cannot choose a threshold: {} of its {} pairs are clones", split,
                     info.clones, info.pairs);
  }
  throw InputError(
      "split {} cannot choose a threshold: it has no pairs and {} class(es), and needs two classes "
      "and a fragment with a classmate. With eval.split= a run trains without validation",
      split, info.class_count);
}

}  // namespace magnet
