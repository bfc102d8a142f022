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

}  // namespace magnet
