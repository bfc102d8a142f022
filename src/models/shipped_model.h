#pragma once

#include <filesystem>

namespace magnet {

// The general model of this installation or build. If it is missing, an InputError says so.
std::filesystem::path shipped_model();

}  // namespace magnet
