#pragma once

#include <string>
#include <vector>

#include "scan/options.h"

namespace magnet::scan {

struct SourceFile {
  uint32_t tree = 0;
  std::string path;        // from the tree's folder
  std::string fault = {};  // why it is passed over, if it is
};

struct Listing {
  std::vector<SourceFile> files;  // by tree and path
  std::vector<std::string> idle_excludes;
};

// Throws InputError unless they are distinct folders that can be read.
void check_trees(const std::vector<std::filesystem::path>& trees);

// The source files of the trees, and whatever else could not be looked into.
Listing list_sources(const Options& options);

}  // namespace magnet::scan
