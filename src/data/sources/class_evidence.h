#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace magnet {

// A file of code, and the folder that would be its class.
struct FiledCode {
  std::string_view folder;
  const std::filesystem::path* file;
};

// Whether names alone make it plain that the folders hold solutions to one problem each, and not
// the parts of a project. Labels that are wrongly taken for real spoil a model without a sign, so
// the answer is no when in doubt.
bool are_plainly_classes(const std::filesystem::path& source, const std::vector<FiledCode>& code);

}  // namespace magnet
