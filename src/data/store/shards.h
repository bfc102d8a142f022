#pragma once

// The arrays of the three kinds of HDF5 file, written and read side by side. See docs/formats.md.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/pair.h"
#include "data/store/array_file.h"
#include "data/stored_fragment.h"
#include "graphs/fragment.h"

namespace magnet {

// Numbers strings in the order of their first use.
class StringTable {
 public:
  uint32_t add(const std::string& text);
  const std::vector<std::string>& strings() const { return strings_; }

 private:
  std::unordered_map<std::string, uint32_t> numbers_;
  std::vector<std::string> strings_;
};

// A graph shard has its own string table, so that it can be written, and kept, without the others.
class GraphShardWriter {
 public:
  void add(const ParsedFragment& fragment, std::string_view code);
  // Of the fragments that have graphs.
  uint64_t count() const { return token_hashes_.size(); }
  ArrayImage finish() const;

 private:
  void add_graph(const Graph& graph);

  StringTable strings_;
  std::vector<uint8_t> statuses_;
  std::vector<std::string> reasons_, semantic_faults_;
  std::vector<uint32_t> variable_counts_;
  std::vector<uint64_t> node_offsets_ = {0}, token_offsets_ = {0}, edge_offsets_ = {0};
  std::vector<uint32_t> kinds_, token_counts_, tokens_, sources_, targets_;
  std::vector<uint64_t> token_hashes_;
  std::vector<uint64_t> signature_offsets_ = {0};
  std::vector<uint32_t> signatures_;
  std::vector<std::string> excerpts_;
};

// What became of one fragment of the source.
struct FragmentOutcome {
  ParseStatus status = ParseStatus::clean;
  std::string reason;
  CloneSignature signature;
  std::string why_no_semantic_graph;
};

// One for each call of GraphShardWriter::add.
std::vector<FragmentOutcome> read_outcomes(const ArrayReader& graph_shard);

// Where the graphs of a shard lie in its arrays.
struct GraphOffsets {
  explicit GraphOffsets(const ArrayReader& graph_shard);
  size_t bytes() const { return sizeof(uint64_t) * (nodes.size() + tokens.size() + edges.size()); }

  std::vector<uint64_t> nodes, tokens, edges;
};

// `string_map` turns the shard's string numbers into the data set's.
StoredFragment read_fragment(const ArrayReader& graph_shard, const GraphOffsets& offsets,
                             uint64_t position, std::span<const uint32_t> string_map);

// Empty if the shard keeps no code.
std::string read_excerpt(const ArrayReader& graph_shard, uint64_t position);

// What is known of every fragment without opening a graph shard.
struct FragmentIndex {
  std::vector<std::string> ids;
  std::vector<std::string> classes;
  std::vector<uint64_t> token_hashes;
  std::vector<uint32_t> node_counts;      // [fragments, views]
  std::vector<uint32_t> variable_counts;  // [fragments], of the semantic graphs
  std::vector<std::string> strings;
  std::vector<uint32_t> string_maps;
  std::vector<uint64_t> string_map_offsets = {0};  // [graph shards + 1]
  std::vector<std::string> names = {};             // [fragments], or empty if none has one
  std::vector<Language> languages = {};  // [fragments], or empty if the index does not say
  std::map<std::string, std::vector<uint32_t>> members = {};  // of the splits that list any

  std::span<const uint32_t> string_map(size_t shard) const;
};

class IndexWriter {
 public:
  // Both in the order of the data set.
  void add_fragment(const std::string& id, const std::string& class_name, const std::string& name,
                    Language language);
  void add_shard(const ArrayReader& graph_shard);
  void add_members(const std::string& split, std::vector<uint32_t> members);
  ArrayImage finish(bool with_languages) const;

 private:
  FragmentIndex index_;
  StringTable strings_;
};

// With the members of those `splits`.
FragmentIndex read_index(const ArrayReader& file, const std::vector<std::string>& splits);

ArrayImage write_pair_shard(std::span<const Pair> pairs);
void append_pairs(const ArrayReader& pair_shard, uint64_t first, uint64_t count,
                  std::vector<Pair>& pairs);

}  // namespace magnet
