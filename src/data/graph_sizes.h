#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace magnet {

// Of one view, or one variant of the semantic view, over the fragments that have it.
struct GraphSize {
  std::string name;
  uint64_t fragments = 0;
  uint64_t nodes = 0;
  uint64_t edges = 0;
  uint64_t kinds = 0;   // distinct
  uint64_t tokens = 0;  // distinct
};

// Reads every graph. Views that no fragment has are left out.
std::vector<GraphSize> measure_graphs(const Dataset& data);

}  // namespace magnet
