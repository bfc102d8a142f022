#pragma once

#include <vector>

#include "models/general/outline.h"

namespace magnet::general {

// For each node of a CFG or DFG, the syntax node that it stands for, or kNone. The stored views do
// not say so. A statement is recognised by its tokens, and equal ones by their order.
std::vector<int32_t> find_statements(const Outline& outline, const StoredGraph& flow);

}  // namespace magnet::general
