#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graphs/graph.h"
#include "graphs/statements.h"

namespace magnet {

// The edges between a function's steps, sorted and distinct. Throws Oversized past `max_edges`.
std::vector<Edge> control_flow(const Function& function, size_t max_edges);

// Merges each straight run of statements in a function's CFG into one node, and returns the new
// index of every old node. The entry and the exit stay apart.
std::vector<uint32_t> merge_basic_blocks(Graph& cfg);

// Sorts edges and drops repeats.
void normalise_edges(std::vector<Edge>& edges);

}  // namespace magnet
