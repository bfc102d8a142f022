#pragma once

#include <vector>

#include "graphs/statements.h"
#include "graphs/syntax_tree.h"

namespace magnet::java {

// Every function under the root of a Java tree, in the order in which they begin. They point into
// the tree. Throws Oversized if statements or classes nest too deep. Steps get their code only
// if `with_code`.
std::vector<Function> lower(const SyntaxNode& root, bool with_code);

}  // namespace magnet::java
