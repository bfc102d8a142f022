#pragma once

#include <vector>

#include "models/general/outline.h"

namespace magnet::general {

// For each node, whether it is a function or a global of a whole program that nothing which runs
// ever names. People paste the same toolbox into all their programs, which would make those alike.
// A whole program has a `main` or runs as a script, and reads input. Other fragments have none.
std::vector<bool> find_dead_definitions(const Outline& outline);

}  // namespace magnet::general
