#pragma once

#include <cstddef>

#include "graphs/c/tokens.h"

namespace magnet::c {

// Edits expressions that the grammar lacks, and arguments that only a macro can take, such as a
// type. This can coarsen valid code too, so it is for code that has failed to parse.
void smooth_oddities(Tokens& tokens, size_t begin, size_t end);

}  // namespace magnet::c
