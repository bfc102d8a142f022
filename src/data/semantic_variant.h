#pragma once

// A stored semantic graph ends in its variables. A variant drops them, or gives each its type or
// its name as its kind, and no tokens.

#include "data/dataset.h"
#include "graphs/semantic/semantic_graph.h"

namespace magnet {

// Known without reading the graph.
uint32_t variant_node_count(const Dataset& data, uint32_t fragment, Variant variant);

StoredGraph variant_graph(const Dataset& data, uint32_t fragment, Variant variant);

}  // namespace magnet
