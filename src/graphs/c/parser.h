#pragma once

#include <cstddef>
#include <string_view>

#include "graphs/language.h"
#include "graphs/syntax_tree.h"

namespace magnet::c {

// Parses C or C++ as it is written: no macro is expanded and no header read. File endings often lie
// about which of the two it is, so the other grammar is taken if it fits better. Throws Oversized.
SyntaxTree parse(std::string_view source, Language language, size_t max_nodes);

}  // namespace magnet::c
