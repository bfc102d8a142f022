#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "scan/findings.h"

namespace magnet::scan {

// Lines on which a token starts, besides imports and marked lines.
struct LineCount {
  size_t all = 0;
  size_t duplicated = 0;  // those in any side of a pair, so that an original counts too

  double share() const { return all == 0 ? 0 : static_cast<double>(duplicated) / all; }
  LineCount& operator+=(const LineCount& other) {
    all += other.all;
    duplicated += other.duplicated;
    return *this;
  }
};

struct Duplication {
  LineCount total;
  std::map<const SourceFile*, LineCount> by_file;
};

Duplication measure_duplication(const Inventory& inventory, const std::vector<ClonePair>& pairs);

}  // namespace magnet::scan
