#pragma once

#include <cstddef>
#include <string_view>

#include "graphs/syntax_tree.h"

namespace magnet::java {

// Parses a whole file, bare members or bare statements, which become the children of the root.
// Source that is cut off is closed after its last whole statement, and counts as damaged.
// Throws Oversized.
SyntaxTree parse(std::string_view source, size_t max_nodes);

}  // namespace magnet::java
