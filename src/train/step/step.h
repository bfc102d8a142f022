#pragma once

#include "models/loss.h"
#include "models/model.h"
#include "train/step/batch_stream.h"
#include "train/step/optimizer.h"
#include "train/step/step_clock.h"

namespace magnet {

// Adds the gradient of the pass's summed loss to the optimiser's. Returns each match's scores.
std::vector<at::Tensor> add_gradients(const Model& model, const Loss& loss, const Pass& pass,
                                      Optimizer& optimizer, StepClock& clock);

// Takes the stream's next step and adds the gradients of all its passes. If one runs out of memory,
// the step starts again in smaller passes, of which the other ranks need not know. Empty once the
// budget is spent.
std::optional<StepBatch> add_next_step(const Model& model, const Loss& loss, BatchStream& batches,
                                       Optimizer& optimizer, StepClock& clock);

}  // namespace magnet
