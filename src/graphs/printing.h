#pragma once

#include <iosfwd>
#include <span>

#include "graphs/fragment.h"

namespace magnet {

// Each prints one view of the functions that have graphs. docs/graphs.md describes the formats.
void print_json(std::ostream& out, std::span<const FunctionGraphs> functions, View view);
void print_dot(std::ostream& out, std::span<const FunctionGraphs> functions, View view);
void print_text(std::ostream& out, std::span<const FunctionGraphs> functions, View view);

}  // namespace magnet
