#pragma once

#include "graphs/syntax_tree.h"

namespace magnet::python {

// Calls the parameters and variables of functions and of the top level v1, v2 and so on. `self`,
// `cls` and all other names stay. Throws Oversized if scopes nest too deep.
void rename_locals(SyntaxTree& tree);

}  // namespace magnet::python
