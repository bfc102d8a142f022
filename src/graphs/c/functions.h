#pragma once

#include <vector>

#include "graphs/front_end.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

// The functions that have a body, in the order of their starts.
std::vector<FunctionSyntax> find_functions(const SyntaxTree& tree);

}  // namespace magnet::c
