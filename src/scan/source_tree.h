#pragma once

#include <vector>

#include "data/sources/source_tree.h"
#include "scan/options.h"

namespace magnet::scan {

// Throws InputError unless they are distinct folders that can be read.
void check_trees(const std::vector<std::filesystem::path>& trees);

// The source files of the trees, and whatever else could not be looked into. Warns of a pattern
// that excludes nothing.
std::vector<TreeFile> list_sources(const Options& options);

}  // namespace magnet::scan
