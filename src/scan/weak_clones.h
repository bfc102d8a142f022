#pragma once

#include <cstdint>
#include <vector>

#include "scan/candidates.h"

namespace magnet::scan {

// The least score at which the rules below report a pair.
inline constexpr double kLeastWeakScore = 0.58;

// Decides on MT3 and T4 pairs for the general model. No threshold can: rows of accessors or tests
// score higher with each other than two solutions of one problem do. So a score is held against
// those that each side has with its other neighbours. docs/scanning.md states the rules.
class WeakCloneJudge {
 public:
  // It keeps references to the first two.
  WeakCloneJudge(const std::vector<Copies>& sets, const Vectors& embeddings,
                 const Candidates& candidates);

  // Safe on many threads.
  bool accepts(const Candidate& pair, CloneType type) const;

 private:
  struct Rival {
    float score = 0;
    uint32_t set = 0;
  };

  float score_of(uint32_t a, uint32_t b) const;
  bool is_nearest(uint32_t own, float score) const;
  // The mean of its best scores, apart from that with the partner.
  double usual_score(uint32_t own, uint32_t partner) const;

  const std::vector<Copies>& sets_;
  const Vectors& embeddings_;
  std::vector<std::vector<Rival>> rivals_;  // by set, best first
};

}  // namespace magnet::scan
