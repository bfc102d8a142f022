#pragma once

#include "models/model_file.h"
#include "train/config.h"

namespace magnet {

// The model that a new run starts from: fresh weights and the training split's vocabulary, or both
// from `train.init_from`. Weights that do not fit the config are an InputError.
Detector first_model(const TrainConfig& config, const Dataset& data, const Placement& placement);

}  // namespace magnet
