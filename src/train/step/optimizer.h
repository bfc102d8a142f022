#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/parameters.h"
#include "objectives/objective.h"
#include "runtime/runtime.h"
#include "train/step/optimizer_options.h"

namespace magnet {

// Data-parallel AdamW over the flat buffer. Nothing here reads a value back from the device.
class Optimizer {
 public:
  // A collective: every rank takes the first one's weights.
  Optimizer(Parameters& parameters, const Runtime& runtime, const OptimizerOptions& options);

  // Forgets all that was added since the last step.
  void discard_gradients();

  // Names rows of the tables that get a gradient in this step. No others are exchanged.
  void touch(std::span<const int32_t> table_rows);

  // Sums gradients and loss over the ranks, divides by the loss's count, clips, updates the
  // weights and clears the gradients. Returns the summed loss. If the gradient is not finite,
  // neither is the result, and the weights stay as they were.
  at::Tensor step(const LossSum& loss, double rate_share, StepClock& clock);

  // Of the last step's mean gradient, before it was clipped.
  const at::Tensor& gradient_norm() const { return norm_; }

  // Laid out like the flat weights: this rank's sum since the last step.
  const at::Tensor& gradients() const { return gradients_; }

  NamedTensors state() const;
  void restore(const NamedTensors& state, const std::string& origin);

 private:
  // Neighbouring weights that move by the same rules, and so in one call.
  struct Stretch {
    int64_t first, last;
    double rate_factor, weight_decay;
  };

  at::Tensor rows_touched_on_any_rank();
  void update(double rate_share, const at::Tensor& skip);

  Parameters& parameters_;
  const Runtime& runtime_;
  OptimizerOptions options_;
  at::Tensor sums_;  // the gradients and then the loss, so that one all-reduce carries both
  at::Tensor gradients_;
  std::vector<at::Tensor> tables_;  // the parts of sums_ that have sparse rows
  at::Tensor rest_;                 // all that follows them
  std::vector<Stretch> stretches_;
  at::Tensor loss_;
  at::Tensor norm_;
  std::vector<uint64_t> touched_;  // a 16-bit count for each row of the tables
  at::Tensor mean_;
  at::Tensor variance_;
  at::Tensor updates_;
};

}  // namespace magnet
