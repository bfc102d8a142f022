#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "data/pair.h"

namespace magnet {

// The pairs of a split in the source's order, with a score for each.
struct ScoredPairs {
  std::vector<Pair> pairs;
  std::vector<float> scores;
};

struct TypeRecall {
  uint64_t pairs = 0;
  uint64_t found = 0;

  double recall() const { return static_cast<double>(found) / static_cast<double>(pairs); }
};

// Counts of pairs, which may be weighted. Precision, recall and F1 are the clone class's, and zero
// where their denominator is.
struct Confusion {
  double tp = 0;
  double fp = 0;
  double fn = 0;
  double tn = 0;

  double& cell(bool clone, bool reported) {
    return clone ? (reported ? tp : fn) : (reported ? fp : tn);
  }

  // What the same rates of error would give if this share of the pairs were clones.
  Confusion at_clone_share(double share) const;

  double precision() const;
  double recall() const;
  double f1() const;
};

struct Metrics {
  double threshold = 0;
  uint64_t tp = 0;
  uint64_t fp = 0;
  uint64_t fn = 0;
  uint64_t tn = 0;
  std::array<TypeRecall, kCloneTypeNames.size()> by_type{};

  uint64_t pairs() const { return tp + fp + fn + tn; }
  Confusion confusion() const;
  double precision() const { return confusion().precision(); }
  double recall() const { return confusion().recall(); }
  double f1() const { return confusion().f1(); }
};

inline bool is_reported(float score, double threshold) {
  return score > threshold;
}

Metrics measure(const ScoredPairs& scored, double threshold);

// Every distinct outcome, from the highest threshold down. Each threshold lies midway between two
// scores, so that rounding flips no answer.
void for_each_threshold(const ScoredPairs& scored,
                        const std::function<void(double, const Confusion&)>& visit);

// The one with the highest F1, on these pairs or on pairs with another share of clones.
double best_threshold(const ScoredPairs& scored, std::optional<double> clone_share = std::nullopt);

// The mean over the clones of the precision at their score. Pairs with equal scores count together.
double average_precision(const ScoredPairs& scored);

}  // namespace magnet
