#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>

#include "base/schema.h"

namespace magnet {

struct ScheduleOptions {
  int64_t warmup_steps = 0;
  // The step at which a cosine decay reaches `final_share`; zero for none. It is not the budget, so
  // that training for longer does not reshape the steps already taken.
  int64_t decay_steps = 0;
  double final_share = 0.02;
  double epoch_factor = 1;  // by which each finished epoch multiplies the rate
  int64_t plateau_patience = 1;
  double plateau_factor = 0.5;

  void declare(Schema& schema);
};

// The share of the learning rate that a step uses: warm-up, times decays, times plateau cuts.
class Schedule {
 public:
  explicit Schedule(const ScheduleOptions& options) : options_(options) {}

  // Steps count from 1, and `epoch` is how many were finished before the step.
  double share(int64_t step, int64_t epoch = 0) const;

  // Cuts the rate once more than `plateau_patience` epochs in a row have not lowered the validation
  // loss, as PyTorch's ReduceLROnPlateau does. Returns whether it did.
  bool end_epoch(double validation_loss);

  nlohmann::json state() const;
  void restore(const nlohmann::json& state);

 private:
  ScheduleOptions options_;
  double plateau_share_ = 1;
  std::optional<double> best_loss_;
  int64_t stale_epochs_ = 0;
};

}  // namespace magnet
