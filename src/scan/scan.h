#pragma once

#include <string>
#include <vector>

#include "dist/world.h"
#include "scan/findings.h"

namespace magnet::scan {

inline constexpr std::string_view kCopiesOnlyInC =
    "the model reads C and C++ once they are compiled, and a scan builds nothing: only exact and "
    "renamed copies are found there. Scan with a MAGNET model, or with --weakest T2";

// Its later members point into the earlier, so it can be moved but not copied.
struct Result {
  Result() = default;
  Result(Result&&) = default;
  Result& operator=(Result&&) = default;
  ~Result() = default;

  std::vector<std::filesystem::path> trees;
  std::vector<SourceFile> files;
  Cache cache;
  Inventory inventory;
  Findings findings;

  Thresholds thresholds;
  std::vector<std::string> warnings;
  bool copies_only_in_c = false;  // although more was asked for
  size_t compared = 0;            // functions that have the minimum size
  size_t embedded = 0;            // by this scan, and not taken from the cache
  size_t scored = 0;              // pairs, likewise
};

// Searches one tree for clones, or two for clones of each other. A collective, after which only the
// first rank has the findings.
Result scan_trees(const Options& options, World& world);

}  // namespace magnet::scan
