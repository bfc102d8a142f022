#pragma once

#include "data/dataset.h"
#include "train/config.h"

namespace magnet {

// Throws InputError unless the data has the splits that the config names, fit for their use.
// Returns whether there is one to validate on.
bool check_splits(const TrainConfig& config, const Dataset& data);

}  // namespace magnet
