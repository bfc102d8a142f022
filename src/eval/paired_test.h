#pragma once

// Whether two detectors differ on the same pairs by more than the choice of fragments explains.

#include <array>
#include <cstdint>
#include <vector>

#include "eval/metrics.h"

namespace magnet {

// A detector's scores, and the threshold that makes verdicts of them.
struct Verdicts {
  ScoredPairs scored;
  double threshold = 0;
};

struct Difference {
  double f1 = 0;  // the other's, less the first's
  std::array<double, 2> interval = {};
  double p = 1;         // two-sided
  uint64_t gained = 0;  // pairs that only the other gets right
  uint64_t lost = 0;    // and only the first
};

// Both are judged on each resample of the fragments, so what they get wrong alike cancels. They
// must have the same pairs, in the same order.
Difference paired_difference(const Verdicts& first, const Verdicts& other);

// Holm's correction, for testing all of them at once.
void correct_for_their_number(std::vector<Difference>& differences);

}  // namespace magnet
