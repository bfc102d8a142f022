#pragma once

#include <vector>

#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet {

// Every function under the root of a Java tree, in the order in which they begin. They point into
// the tree. Throws Oversized if statements or classes nest too deep.
std::vector<Function> lower_java(const SyntaxNode& root);

}  // namespace magnet
