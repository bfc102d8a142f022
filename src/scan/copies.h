#pragma once

#include <vector>

#include "scan/inventory.h"

namespace magnet::scan {

// Functions that differ in names and literals at most. The first stands for all before the model.
using Copies = std::vector<const Function*>;

// Of the functions that have the minimum size. Exact copies lie side by side, and which of them
// comes first does not depend on the names of files.
std::vector<Copies> gather_copies(const std::vector<Function>& functions, const Options& options);

}  // namespace magnet::scan
