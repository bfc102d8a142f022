#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace magnet::sweep {

// How a trial's best model so far does on the validation split.
struct Score {
  double figure = 0;  // of the plan's metric
  double loss = 0;
  int64_t step = 0;    // of that model
  double seconds = 0;  // of the process that finished the rung

  bool operator==(const Score&) const = default;
};

struct TrialHistory {
  std::vector<Score> scores;  // one for each finished rung
  size_t rungs_started = 0;
  std::optional<std::string> failure;  // on the way to the next rung

  bool operator==(const TrialHistory&) const = default;
};

// One entry for each trial of a plan.
using History = std::vector<TrialHistory>;

}  // namespace magnet::sweep
