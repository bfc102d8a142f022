#pragma once

#include <memory>

#include "models/model_config.h"

namespace magnet {

// The architecture of the model that ships. docs/general-model.md describes it.
std::unique_ptr<ModelConfig> make_general_config();

}  // namespace magnet
