#include "data/audit.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <string_view>
#include <unordered_set>

#include "base/random.h"

namespace magnet {
namespace {

uint64_t unordered_key(const Pair& pair) {
  return uint64_t{std::min(pair.a, pair.b)} << 32 | std::max(pair.a, pair.b);
}

double f1(uint64_t right, uint64_t reported, uint64_t clones) {
  return right == 0 ? 0 : 2 * static_cast<double>(right) / static_cast<double>(reported + clones);
}

// Naive Bayes with a pair's two ids as its only features.
class IdGuesser {
 public:
  explicit IdGuesser(uint32_t fragments) : seen_(fragments) {}

  void learn(const Pair& pair) {
    for (Tally* tally : {&seen_[pair.a], &seen_[pair.b], &all_}) ++(*tally)[pair.clone ? 1 : 0];
  }

  bool guess(const Pair& pair) const {
    // One imagined pair, split as all pairs are, keeps the odds of a rare id finite.
    const double prior = (all_[1] + 1) / (all_[0] + all_[1] + 2);
    const auto odds = [&](const Tally& tally) {
      return (tally[1] + prior) / (tally[0] + 1 - prior);
    };
    return odds(seen_[pair.a]) * odds(seen_[pair.b]) > odds({});
  }

 private:
  using Tally = std::array<double, 2>;  // by label
  std::vector<Tally> seen_;
  Tally all_{};
};

// Another split is guessed from train. Train, or any split when there is no train, is guessed
// half from the other half, with the repeats of a pair in the same half.
double id_guesser_f1(const Dataset& data, const SplitInfo& split) {
  const std::string teacher = data.has_split("train") ? "train" : split.name;
  const auto half_of = [&](const Pair& pair) {
    return teacher == split.name ? mix(0, unordered_key(pair)) % 2 : 0;
  };
  std::vector<IdGuesser> guessers(2, IdGuesser(data.fragment_count()));
  data.for_each_pair(teacher, [&](const Pair& pair) { guessers[1 - half_of(pair)].learn(pair); });
  uint64_t reported = 0;
  uint64_t right = 0;
  data.for_each_pair(split.name, [&](const Pair& pair) {
    if (!guessers[teacher == split.name ? half_of(pair) : 1].guess(pair)) return;
    ++reported;
    if (pair.clone) ++right;
  });
  return f1(right, reported, split.clones);
}

SplitOverlap compare_fragments(const Dataset& data, const std::vector<uint32_t>& earlier,
                               const std::vector<uint32_t>& later) {
  std::unordered_set<uint64_t> token_hashes;
  std::unordered_set<std::string_view> classes;
  for (const uint32_t fragment : earlier) {
    token_hashes.insert(data.token_hash(fragment));
    classes.insert(data.fragment_class(fragment));
  }
  classes.erase("");
  SplitOverlap overlap;
  for (const uint32_t fragment : later) {
    if (std::ranges::binary_search(earlier, fragment)) {
      ++overlap.fragments;
    } else if (token_hashes.contains(data.token_hash(fragment))) {
      ++overlap.twins;
    }
    overlap.classes += classes.erase(data.fragment_class(fragment));
  }
  return overlap;
}

struct ListedPair {
  uint64_t pair;
  uint32_t split;
  bool clone;

  auto operator<=>(const ListedPair&) const = default;
};

size_t overlap_number(size_t earlier, size_t later) {
  return later * (later - 1) / 2 + earlier;
}

// `rows` are all those of one pair, sorted.
void count_repeats(std::span<const ListedPair> rows, Audit& result) {
  struct Labels {
    uint32_t split;
    bool lowest;
    bool highest;
  };
  std::vector<Labels> found;
  for (const ListedPair& row : rows) {
    if (found.empty() || found.back().split != row.split) {
      found.push_back({row.split, row.clone, row.clone});
    } else {
      ++result.splits[row.split].repeated_pairs;
      found.back().highest = row.clone;
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    const Labels& later = found[i];
    if (later.lowest != later.highest) ++result.splits[later.split].contradictory_pairs;
    for (const Labels& earlier : std::span(found).first(i)) {
      SplitOverlap& overlap = result.overlaps[overlap_number(earlier.split, later.split)];
      ++overlap.pairs;
      if (earlier.lowest != later.highest || earlier.highest != later.lowest) {
        ++overlap.contradictory_pairs;
      }
    }
  }
}

void compare_pairs(const Dataset& data, uint64_t max_pairs_in_memory, Audit& result) {
  uint64_t total = 0;
  for (const SplitInfo& split : data.splits()) total += split.pairs;
  const uint64_t passes = total / max_pairs_in_memory + 1;
  std::vector<ListedPair> rows;
  rows.reserve(std::min(total, max_pairs_in_memory));
  for (uint64_t pass = 0; pass < passes; ++pass) {
    rows.clear();
    for (uint32_t split = 0; split < data.splits().size(); ++split) {
      data.for_each_pair(data.splits()[split].name, [&](const Pair& pair) {
        if (mix(0, unordered_key(pair)) % passes != pass) return;
        rows.push_back({unordered_key(pair), split, pair.clone});
        if (pair.a == pair.b) ++result.splits[split].self_pairs;
      });
    }
    std::sort(rows.begin(), rows.end());
    for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
      while (last != rows.end() && last->pair == first->pair) ++last;
      if (last - first > 1) count_repeats({first, last}, result);
    }
  }
}

}  // namespace

Audit audit(const Dataset& data, uint64_t max_pairs_in_memory) {
  Audit result;
  std::vector<std::vector<uint32_t>> fragments;
  for (const SplitInfo& split : data.splits()) {
    const std::vector<uint32_t> used = data.fragments_of(split.name);
    fragments.emplace_back();
    std::ranges::set_union(used, split.members > 0 ? data.members_of(split.name) : used,
                           std::back_inserter(fragments.back()));
    for (size_t earlier = 0; earlier < result.splits.size(); ++earlier) {
      SplitOverlap overlap = compare_fragments(data, fragments[earlier], fragments.back());
      overlap.earlier = result.splits[earlier].name;
      overlap.later = split.name;
      result.overlaps.push_back(std::move(overlap));
    }
    result.splits.push_back({.name = split.name,
                             .fragments = fragments.back().size(),
                             .id_guesser_f1 = id_guesser_f1(data, split),
                             .all_clones_f1 = f1(split.clones, split.pairs, split.clones)});
  }
  compare_pairs(data, max_pairs_in_memory, result);
  return result;
}

}  // namespace magnet
