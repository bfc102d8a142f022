#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "dist/world.h"
#include "scan/baseline.h"
#include "scan/duplication.h"
#include "scan/findings.h"

namespace magnet::scan {

// Its later members point into the earlier, so it can be moved but not copied.
struct Result {
  Result() = default;
  Result(Result&&) noexcept = default;
  Result& operator=(Result&&) noexcept = default;
  ~Result() = default;

  std::vector<std::filesystem::path> trees;
  std::string encoding;
  std::vector<SourceFile> files;
  Cache cache;
  Inventory inventory;
  std::deque<Piece> pieces;                 // the blocks, classes and files among the findings
  Findings findings;                        // without the pairs that Options::baseline knows
  std::optional<size_t> known_pairs;        // how many those are, if there is one
  Duplication duplication;                  // by all pairs, known or new
  std::optional<Baseline> todays_baseline;  // likewise, if Options::makes_baseline

  std::filesystem::path model;  // empty if there was none
  std::optional<Thresholds> thresholds;
  std::vector<std::string> warnings;
  std::string why_only_copies;  // in some language, although more was asked for
  size_t compared = 0;          // functions that have the minimum size
  size_t embedded = 0;          // by this scan, and not taken from the cache
  size_t scored = 0;            // pairs, likewise
};

// Searches one tree for clones, or two for clones of each other. A collective, after which only the
// first rank has the findings. At a stop signal it saves the cache, and throws Stopped on all
// ranks.
Result scan_trees(const Options& options, World& world);

}  // namespace magnet::scan
