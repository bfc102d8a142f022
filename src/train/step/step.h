#pragma once

#include "train/step/batch_stream.h"
#include "train/step/optimizer.h"

namespace magnet {

// A step whose gradient is ready for the optimiser.
struct Step {
  LossSum loss;
  uint64_t digest = 0;
  Position after;
};

// Takes the stream's next step and adds its gradient. If memory runs out, the step starts again in
// smaller passes, of which the other ranks need not know. Empty once the budget is spent.
std::optional<Step> add_next_step(const Model& model, const Runtime& runtime, BatchStream& batches,
                                  Optimizer& optimizer, StepClock& clock);

}  // namespace magnet
