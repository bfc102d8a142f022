#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graphs/graph.h"

namespace magnet {

// A graph as shards hold it. Kinds and tokens are indices into the data set's string table.
struct StoredGraph {
  std::vector<uint32_t> kinds;          // [nodes]
  std::vector<uint32_t> token_offsets;  // [nodes + 1] into `tokens`, from 0
  std::vector<uint32_t> tokens;
  std::vector<Edge> edges;  // between nodes of this graph
};

// Indexed by View. A view that the fragment lacks has no nodes.
using StoredFragment = std::array<StoredGraph, kViewNames.size()>;

}  // namespace magnet
