#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "graphs/c/conditionals.h"
#include "graphs/c/tokens.h"

namespace magnet::c {

// Whether the brackets hold this token, outside any brackets within them.
bool holds(const Tokens& tokens, size_t open, std::string_view text);

// The same for a keyword such as `if` or `return`.
bool holds_statements(const Tokens& tokens, size_t open);

// Reads a class or a function that begins at its first argument, and returns where it stopped.
using ReadDefinition = std::function<size_t(size_t begin, size_t limit)>;

// Edits statements so that the grammar can read them: a macro that stands for a loop becomes one,
// a macro that lacks its `;` gets it, and so on. Unless `is_block`, the range is an expression.
void mend_statements(Tokens& tokens, size_t begin, size_t end, bool is_block, const Macros& macros,
                     const ReadDefinition& read_definition);

}  // namespace magnet::c
