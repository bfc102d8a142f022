#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/parameters.h"
#include "runtime/runtime.h"
#include "train/config.h"
#include "train/step/step_clock.h"

namespace magnet {

// Data-parallel Adam over the flat buffer. Nothing here reads a value back from the device.
class Optimizer {
 public:
  // A collective: every rank takes the first one's weights.
  Optimizer(Parameters& parameters, const Runtime& runtime, const OptimizerOptions& options);

  // Adds the gradient of a loss that is summed, not averaged, over some of a step's pairs.
  void backward(const at::Tensor& loss_sum);

  // Forgets all that was added since the last step.
  void discard_gradients();

  // Names rows of the embedding table that get a gradient in this step. No others are exchanged.
  void touch(std::span<const int32_t> table_rows);

  // Sums gradients and loss over the ranks, divides by all their `pairs`, clips, updates the
  // weights and clears the gradients. Returns the summed loss. If the gradient is not finite,
  // neither is the result, and the weights stay as they were.
  at::Tensor step(size_t pairs, double rate_share, StepClock& clock);

  // Laid out like the flat weights: this rank's sum since the last step.
  const at::Tensor& gradients() const { return gradients_; }

  NamedTensors state() const;
  void restore(const NamedTensors& state, const std::string& origin);

 private:
  at::Tensor rows_touched_on_any_rank();

  Parameters& parameters_;
  const Runtime& runtime_;
  OptimizerOptions options_;
  at::Tensor sums_;  // the gradients and then the loss, so that one all-reduce carries both
  at::Tensor gradients_;
  at::Tensor table_;  // the part of sums_ that is the embedding table's
  at::Tensor rest_;
  at::Tensor loss_;
  std::vector<uint64_t> touched_;  // a 16-bit count for each row of the table
  at::Tensor mean_;
  at::Tensor variance_;
  at::Tensor updates_;
};

}  // namespace magnet
