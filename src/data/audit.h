#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace magnet {

// Pairs count as the same whichever side comes first.
struct SplitAudit {
  std::string name;
  uint64_t fragments = 0;
  uint64_t repeated_pairs = 0;       // rows after a pair's first
  uint64_t contradictory_pairs = 0;  // pairs that have both labels
  uint64_t self_pairs = 0;
  // Of a guesser that sees ids only, and learns from train how often each is in a clone.
  double id_guesser_f1 = 0;
  // Of calling every pair a clone, which needs no knowledge at all.
  double all_clones_f1 = 0;
};

// What a later split has in common with an earlier one.
struct SplitOverlap {
  std::string earlier;
  std::string later;
  uint64_t fragments = 0;
  // Fragments of the later split alone whose tokens equal those of one in the earlier.
  uint64_t twins = 0;
  uint64_t classes = 0;
  uint64_t pairs = 0;
  uint64_t contradictory_pairs = 0;
};

struct Audit {
  std::vector<SplitAudit> splits;
  std::vector<SplitOverlap> overlaps;  // of every two splits
};

// Finds what could make a score on this data set look better than the model is. It holds about
// `max_pairs_in_memory` pairs, and reads a larger data set several times.
Audit audit(const Dataset& data, uint64_t max_pairs_in_memory = uint64_t{1} << 25);

}  // namespace magnet
