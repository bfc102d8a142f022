#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graphs/graph.h"
#include "graphs/statements.h"

namespace magnet {

// An edge from each step that writes a place to each step that may read that value, along the
// sorted edges `control`. The result is sorted and distinct. Throws Oversized past `max_edges`.
std::vector<Edge> data_flow(std::span<const Step> steps, std::span<const Edge> control,
                            size_t max_edges);

}  // namespace magnet
