#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "graphs/clone_type.h"

namespace magnet {

struct SplitInfo {
  std::string name;
  uint64_t pairs = 0;
  uint64_t clones = 0;
  // Listed in the source, but left out because a fragment has no graphs or does not exist.
  uint64_t lost_pairs = 0;
  std::array<uint64_t, kCloneTypeNames.size()> types{};
  uint64_t members = 0;      // fragments that it lists by themselves, which need no pairs
  uint64_t class_count = 0;  // among those

  bool has_both_labels() const { return clones > 0 && clones < pairs; }
};

}  // namespace magnet
