#pragma once

#include <span>

#include "graphs/syntax_tree.h"

namespace magnet::python {

// Empties the text of the brackets and commas that a formatter adds or removes as it wraps lines.
// They then count as no tokens, so a reformatted copy is still an exact one.
void blank_optional_marks(std::span<SyntaxNode> nodes);

}  // namespace magnet::python
