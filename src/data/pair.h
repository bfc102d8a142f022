#pragma once

#include <cstdint>

#include "graphs/clone_type.h"

namespace magnet {

// Two fragments of a data set, by index.
struct Pair {
  uint32_t a = 0;
  uint32_t b = 0;
  bool clone = false;
  CloneType type = CloneType::none;

  bool operator==(const Pair&) const = default;
};

}  // namespace magnet
