#pragma once

#include <cstddef>
#include <span>

#include "graphs/semantic/ssa.h"
#include "graphs/statements.h"

namespace magnet {

// The SSA form of the code in the steps of `functions[index]`, whose CFG has the sorted edges
// `control`. Throws Oversized if its variables are alive in far more than `max_edges` blocks.
ssa::Function construct_ssa(std::span<const Function> functions, size_t index,
                            std::span<const Edge> control, size_t max_edges);

}  // namespace magnet
