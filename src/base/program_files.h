#pragma once

#include <filesystem>

namespace magnet {

// Where the program that users start keeps the one with LibTorch and MPI. See cli/front.cpp.
inline std::filesystem::path whole_program_beside_this() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "with-torch/magnet";
}

}  // namespace magnet
