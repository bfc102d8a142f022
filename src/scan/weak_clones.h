#pragma once

#include <cstdint>
#include <vector>

#include "scan/candidates.h"

namespace magnet::scan {

// The least score at which the rules below report a pair.
inline constexpr double kLeastWeakScore = 0.5;

// Decides on MT3 and T4 pairs for the general model. No threshold can: rows of accessors or tests
// score higher with each other than two solutions of one problem do. So a score is held against
// those that each side has with its other neighbours. docs/scanning.md states the rules.
class WeakCloneJudge {
 public:
  // It keeps references to the first two. `parts` are the widths of an embedding's parts.
  WeakCloneJudge(const std::vector<Copies>& sets, const Vectors& embeddings,
                 const Candidates& candidates, std::vector<int64_t> parts);

  // Safe on many threads.
  bool accepts(const Candidate& pair, CloneType type) const;

 private:
  // How a set scores with its neighbours.
  struct Standing {
    std::vector<NearSet> rivals;  // the nearest few, best first and with exact scores
    double background = 0;        // the mean with the farther half of all

    bool is_among_best_two(float score) const {
      return rivals.size() < 2 || score >= rivals[1].cosine;
    }
    // The mean of its best scores, apart from that with the partner.
    double next_best(uint32_t partner) const;
  };

  Standing standing_of(uint32_t own, std::vector<NearSet> nearest) const;
  // From which a pair stands out from what lies around its sides.
  double leading_score(uint32_t a, uint32_t b) const;
  // Whether a lead shows the same job, and not just the same subject.
  bool owes_lead_to_its_job(uint32_t a, uint32_t b) const;
  float score_of(uint32_t a, uint32_t b) const;

  const std::vector<Copies>& sets_;
  const Vectors& embeddings_;
  std::vector<int64_t> parts_;
  std::vector<Standing> standings_;  // by set
};

}  // namespace magnet::scan
