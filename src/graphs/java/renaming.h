#pragma once

#include "graphs/syntax_tree.h"

namespace magnet::java {

// Calls parameters and local variables v1, v2 and so on. All other names stay.
void rename_locals(SyntaxTree& tree);

}  // namespace magnet::java
