#pragma once

#include <vector>

#include "models/general/outline.h"

namespace magnet::general {

// For each node, whether it is a function or a global of a whole program that nothing which runs
// ever names. People paste the same toolbox into all their programs, which would make those alike.
// A fragment with no `main`, that neither reads nor prints outside its functions, has none.
std::vector<bool> find_dead_definitions(const Outline& outline);

}  // namespace magnet::general
