#pragma once

#include <cstddef>
#include <string_view>

#include "graphs/syntax_tree.h"

namespace magnet::python {

// Parses a file, or a piece of one at any indentation. Docstrings are left out as comments are, a
// string with no interpolation is one leaf, and layout tokens mark blocks and the ends of
// statements. Throws Oversized.
SyntaxTree parse(std::string_view source, size_t max_nodes);

}  // namespace magnet::python
