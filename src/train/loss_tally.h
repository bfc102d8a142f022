#pragma once

#include <ATen/core/Tensor.h>
#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <vector>

#include "train/hook.h"

namespace magnet {

// Sums the losses and gradient norms of steps, and leaves out those that were skipped as not
// finite. They wait on the device until they are needed, because reading one waits for its step.
class LossTally {
 public:
  struct Sums {
    double loss = 0;
    uint64_t units = 0;
    uint64_t digest = 0;
    int64_t skipped_steps = 0;
    double gradient_norm = 0;
    int64_t gradients = 0;
  };

  // More than `max_skipped_steps` in a row are an error.
  LossTally(c10::Device device, int64_t max_skipped_steps);

  void add(const StepReport& report);

  // Reads the losses that wait, and reports skipped steps.
  void settle();

  // Of the settled steps since the last call.
  Sums take();

  // Of the settled steps.
  nlohmann::json state() const;
  void restore(const nlohmann::json& state);

 private:
  struct Unread {
    int64_t step;
    uint64_t units;
    uint64_t digest;
  };

  int64_t max_skipped_steps_;
  at::Tensor unread_figures_;  // [step, loss or norm]
  std::vector<Unread> unread_;
  Sums sums_;
  int64_t skipped_in_a_row_ = 0;
};

}  // namespace magnet
