#pragma once

#include <memory>
#include <vector>

#include "data/store/shards.h"

namespace magnet {

// Fragments that stay in memory, for a Dataset that has no folder.
struct FragmentList {
  void add(const ParsedFragment& fragment);

  StringTable strings;
  std::vector<std::shared_ptr<const StoredFragment>> fragments;
  std::vector<uint64_t> token_hashes;
  std::vector<uint32_t> variable_counts;
};

}  // namespace magnet
