#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "models/parameters.h"

namespace magnet {

// A safetensors file of fp32, fp64 or int8 tensors. The format has no checksum, so one is added to
// the metadata.
struct TensorFile {
  std::map<std::string, std::string> metadata;
  NamedTensors tensors;
};

// Atomic. The tensors may be on any device.
void write_tensor_file(const std::filesystem::path& path, const std::string& format, int version,
                       const TensorFile& content);

// A file that is damaged, of another format or newer than `version` is an InputError.
TensorFile read_tensor_file(const std::filesystem::path& path, const std::string& format,
                            int version);

}  // namespace magnet
