#pragma once

#include <cstdint>
#include <limits>

#include "base/error.h"

namespace magnet {

// The attention kernels take 32-bit offsets.
inline int32_t as_offset(uint64_t size) {
  if (size > std::numeric_limits<int32_t>::max()) {
    throw InputError("a batch holds more than 2^31 nodes or tokens: choose a smaller one");
  }
  return static_cast<int32_t>(size);
}

}  // namespace magnet
