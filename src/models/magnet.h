#pragma once

#include <memory>

#include "models/model_config.h"

namespace magnet {

// MAGNET: graph convolution and self-attention over each view of a fragment, gated cross-attention
// between the two fragments, Set2Set pooling and a cosine.
std::unique_ptr<ModelConfig> make_magnet_config();

}  // namespace magnet
