#pragma once

#include <memory>

#include "models/model_config.h"

namespace magnet {

// A learnt bag of tokens, which reads no edges: the baseline that a graph model must beat.
// docs/model.md has the equations.
std::unique_ptr<ModelConfig> make_bag_config();

}  // namespace magnet
