#pragma once

#include <filesystem>

#include "base/error.h"

namespace magnet {

// The model of `embed`, `score`, `compare` and the library. `named` is empty if none was.
inline std::filesystem::path model_or_default(const std::filesystem::path& named) {
  if (!named.empty()) return named;
  throw InputError("name a model file or a run folder with --model");
}

}  // namespace magnet
