#pragma once

#include <array>
#include <cstdint>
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
};

// Precision, recall and F1 are the clone class's, and zero where their denominator is.
struct Metrics {
  double threshold = 0;
  uint64_t tp = 0;
  uint64_t fp = 0;
  uint64_t fn = 0;
  uint64_t tn = 0;
  std::array<TypeRecall, kCloneTypeNames.size()> by_type{};

  uint64_t pairs() const { return tp + fp + fn + tn; }
  double precision() const;
  double recall() const;
  double f1() const;
};

inline bool is_reported(float score, double threshold) {
  return score > threshold;
}

Metrics measure(const ScoredPairs& scored, double threshold);

// The threshold with the highest F1, midway between two scores so that rounding flips no answer.
double best_threshold(const ScoredPairs& scored);

}  // namespace magnet
