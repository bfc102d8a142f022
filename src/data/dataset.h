#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/pair.h"
#include "data/reading.h"
#include "data/split_info.h"
#include "data/stored_fragment.h"

namespace magnet {

struct FragmentIndex;
struct FragmentList;

// A preprocessed data set, opened for reading. Any thread may call any method. A missing, damaged
// or newer file is an InputError that names it.
class Dataset {
 public:
  // Graphs are kept in memory up to `cache_bytes`, and read again from their shards beyond that.
  explicit Dataset(const std::filesystem::path& folder, size_t cache_bytes = size_t{1} << 30);
  // With no splits, ids, classes or code.
  explicit Dataset(FragmentList list);
  ~Dataset();

  // Checks every file now, rather than each before its first use.
  void verify() const;

  // From now on, a pair with a fragment that lacks one of these views counts as lost, and such a
  // fragment is no member. An InputError says so if no fragment has them.
  void require(const std::vector<View>& views);

  // A hash of the content, wherever the folder is and however many ranks wrote it.
  const std::string& fingerprint() const;

  Reading reading() const;
  const std::vector<std::string>& strings() const;

  uint32_t fragment_count() const;
  // The id that the source gave the fragment.
  const std::string& fragment_id(uint32_t index) const;
  // Its class or functionality; empty if the source gave none.
  const std::string& fragment_class(uint32_t index) const;
  // The name of its function, for a fragment of a source tree; otherwise empty.
  const std::string& fragment_name(uint32_t index) const;
  // Unknown only in a data set of several languages from an earlier release, or without a folder.
  std::optional<Language> fragment_language(uint32_t index) const;
  // Equal for fragments whose tokens are equal.
  uint64_t token_hash(uint32_t index) const;
  // Known without reading the graph.
  uint32_t node_count(uint32_t index, View view) const;
  // All that is known without reading a graph.
  const FragmentIndex& index() const;
  std::shared_ptr<const StoredFragment> fragment(uint32_t index) const;
  // The beginning of its code, for people to read. Empty if the data set keeps none.
  std::string excerpt(uint32_t index) const;

  const std::vector<SplitInfo>& splits() const;
  bool has_split(const std::string& name) const;
  // An unknown name is an InputError that lists the known ones.
  const SplitInfo& split(const std::string& name) const;
  // The fragments that the split's pairs name, ascending. Its members, if it has no pairs.
  std::vector<uint32_t> fragments_of(const std::string& split) const;
  // The fragments that the split lists, ascending. Those of its pairs, if it lists none.
  std::vector<uint32_t> members_of(const std::string& split) const;
  // Pairs [first, first + count) of the split, in the source's order.
  std::vector<Pair> read_pairs(const std::string& split, uint64_t first, uint64_t count) const;
  // All of them in that order, few in memory at a time.
  void for_each_pair(const std::string& split, const std::function<void(const Pair&)>& visit) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace magnet
