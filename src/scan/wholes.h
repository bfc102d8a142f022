#pragma once

#include <deque>
#include <vector>

#include "scan/findings.h"

namespace magnet::scan {

// Copied classes and files.
struct Wholes {
  std::vector<ClonePair> links;
  // For each pair whose sides lie in two that the links connect, one of those. Null for any other.
  std::vector<const Piece*> around;
};

// Looks only where several pairs join the same two. `pieces` keeps them.
Wholes find_wholes(const std::vector<ClonePair>& pairs, CloneType weakest,
                   std::deque<Piece>& pieces);

}  // namespace magnet::scan
