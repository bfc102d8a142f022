#pragma once

#include <cstddef>
#include <string_view>

#include "graphs/language.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

// Parses C or C++ as it is written: no macro is expanded and no header read. The outline finds the
// functions, the grammar parses each of them apart and then what is left, and the pieces are put
// together as one tree. Throws Oversized.
SyntaxTree parse(std::string_view source, Language language, size_t max_nodes);

}  // namespace magnet::c
