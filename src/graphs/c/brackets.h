#pragma once

#include <cstdint>

#include "graphs/c/conditionals.h"
#include "graphs/c/tokens.h"

namespace magnet::c {

// If the braces do not add up, as when a macro holds one, adds or drops some where the left margin
// shows that a function ends. Returns the line of the first such change, or zero.
uint32_t balance_braces(Tokens& tokens, const Macros& macros);

// Gives each bracket its partner. Angle brackets that do not hold template arguments may get one
// too, but no two pairs ever cross.
void match_brackets(Tokens& tokens);

}  // namespace magnet::c
