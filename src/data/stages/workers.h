#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "data/store/manifest.h"
#include "dist/communicator.h"

namespace magnet {

// The ranks take shards in turn, and each works on its own with `threads` threads.
struct Workers {
  Communicator& ranks;
  size_t threads;

  bool is_first() const { return ranks.rank() == 0; }
  bool is_mine(size_t shard) const { return std::cmp_equal(shard % ranks.size(), ranks.rank()); }

  // Each rank has filled in the entries of its own shards, and left the others zero.
  void exchange(std::vector<FileEntry>& shards) const {
    constexpr std::array kFields = {&FileEntry::count, &FileEntry::bytes, &FileEntry::checksum,
                                    &FileEntry::content, &FileEntry::recipe};
    std::vector<uint64_t> numbers;
    for (const FileEntry& shard : shards) {
      for (const auto field : kFields) numbers.push_back(shard.*field);
    }
    ranks.all_reduce(numbers.data(), numbers.size(), Element::int64);
    auto next = numbers.begin();
    for (FileEntry& shard : shards) {
      for (const auto field : kFields) shard.*field = *next++;
    }
  }
};

}  // namespace magnet
