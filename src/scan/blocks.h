#pragma once

#include <deque>
#include <vector>

#include "scan/copies.h"

namespace magnet::scan {

// Exact copies lie side by side.
using BlockCopies = std::vector<const Piece*>;

// Finds the runs of statements or members that repeat outside the functions which are reported as
// copies. `pieces` keeps them. The work is linear in the code, however often that repeats.
std::vector<BlockCopies> find_blocks(const Inventory& inventory, const Kinship& kinship,
                                     const Options& options, std::deque<Piece>& pieces);

}  // namespace magnet::scan
