#pragma once

#include <vector>

#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet::python {

inline constexpr const char* kTopLevelName = "<module>";

// Every def under the root of a Python tree, in the order in which they begin. Before them comes
// the top level, if it does more than import and define. They point into the tree. Throws Oversized
// if statements nest too deep.
std::vector<Function> lower(const SyntaxNode& root);

}  // namespace magnet::python
