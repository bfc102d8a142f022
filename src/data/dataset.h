#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "data/pair.h"
#include "data/stored_fragment.h"

namespace magnet {

struct SplitInfo {
  std::string name;
  uint64_t pairs = 0;
  uint64_t clones = 0;
  // Listed in the source, but left out because a fragment has no graphs or does not exist.
  uint64_t lost_pairs = 0;
  std::array<uint64_t, kCloneTypeNames.size()> types{};
};

// A preprocessed data set, opened for reading. Any thread may call any method. A missing, damaged
// or newer file is an InputError that names it.
class Dataset {
 public:
  // Graphs are kept in memory up to `cache_bytes`, and read again from their shards beyond that.
  explicit Dataset(const std::filesystem::path& folder, size_t cache_bytes = size_t{1} << 30);
  ~Dataset();

  // A hash of the content, wherever the folder is and however many ranks wrote it.
  const std::string& fingerprint() const;

  const std::vector<std::string>& strings() const;

  uint32_t fragment_count() const;
  // The id that the source gave the fragment.
  const std::string& fragment_id(uint32_t index) const;
  // Known without reading the graph.
  uint32_t node_count(uint32_t index, View view) const;
  std::shared_ptr<const StoredFragment> fragment(uint32_t index) const;

  const std::vector<SplitInfo>& splits() const;
  bool has_split(const std::string& name) const;
  // An unknown name is an InputError that lists the known ones.
  const SplitInfo& split(const std::string& name) const;
  // The fragments that the split's pairs name, ascending.
  std::vector<uint32_t> fragments_of(const std::string& split) const;
  // Pairs [first, first + count) of the split, in the source's order.
  std::vector<Pair> read_pairs(const std::string& split, uint64_t first, uint64_t count) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace magnet
