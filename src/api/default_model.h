#pragma once

#include <filesystem>

#include "models/shipped_model.h"

namespace magnet {

// The model of `embed`, `score`, `compare` and the library. `named` is empty if none was.
inline std::filesystem::path model_or_default(const std::filesystem::path& named) {
  return named.empty() ? shipped_model() : named;
}

}  // namespace magnet
