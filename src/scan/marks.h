#pragma once

#include <cstdint>
#include <vector>

#include "graphs/front_end.h"

namespace magnet::scan {

// From 1, and inclusive.
struct LineRange {
  uint32_t start = 0;
  uint32_t end = 0;
};

// What a file itself says is not worth searching.
struct Marks {
  bool is_generated = false;
  std::vector<LineRange> ignored = {};  // ascending, and apart

  bool touch(uint32_t start, uint32_t end) const;
};

Marks find_marks(const SyntaxTree& tree, const NodeKinds& kinds);

}  // namespace magnet::scan
