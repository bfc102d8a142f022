#pragma once

#include <vector>

#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

// Every function under the root of a C or C++ tree, in the order in which they begin. They point
// into the tree. Throws Oversized if statements or scopes nest too deep.
std::vector<Function> lower(const SyntaxNode& root);

}  // namespace magnet::c
