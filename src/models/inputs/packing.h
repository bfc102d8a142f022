#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/dataset.h"
#include "models/inputs/options.h"
#include "models/inputs/vocabulary.h"

namespace magnet {

// Each node draws one of this many dropout masks.
inline constexpr int32_t kDropoutMasks = 1 << 16;

// A sparse matrix by rows (CSR).
struct SparseRows {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> columns;
  std::vector<double> weights;
};

// Fragments end to end, and within a fragment its views end to end. Nothing is padded.
struct PackedGraphs {
  SparseRows features;   // [nodes, vocabulary rows]: a node's kind, plus the mean of its tokens
  SparseRows adjacency;  // [nodes, nodes]: symmetric, with self-loops, normalised at both ends
  std::vector<int32_t> graph_offsets = {0};  // [fragments * views + 1]
  std::vector<int32_t> dropout_masks;        // [nodes], or empty for no dropout
};

// Data and control flow, each along its edges and against them.
inline constexpr int32_t kEdgeTypes = 4;

// The edges that end in each node (CSR).
struct TypedEdges {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> sources;
  std::vector<int32_t> types;
};

// Pairs over the nodes of a list of fragments: all first sides end to end, then all second sides.
struct PackedPairs {
  std::vector<int32_t> rows;                 // [nodes]: where each node's encoding is
  std::vector<int32_t> graph_offsets = {0};  // [2 * pairs * views + 1] into `rows`
  TypedEdges edges;  // between the nodes of `rows`, if InputOptions::pair_edges
  size_t pairs = 0;
  bool repeats_fragments = false;
};

// Distinct fragments, and where each one's nodes start when they are packed in this order.
struct FragmentLayout {
  std::vector<uint32_t> fragments;        // ascending
  std::vector<int32_t> first_rows = {0};  // [fragments + 1]

  int32_t place_of(uint32_t fragment) const;
};

// Turns fragments and pairs of one data set into one model's inputs. Any thread may call it.
class Packer {
 public:
  Packer(const Dataset& data, const Vocabulary& vocabulary, InputOptions options);

  const Dataset& data() const { return data_; }
  const std::vector<View>& views() const { return options_.views; }

  // Over the views that the model reads.
  int64_t node_count(uint32_t fragment) const;
  int64_t node_count(uint32_t fragment, View view) const;

  // Each fragment once, in however many of the pairs it occurs.
  FragmentLayout lay_out(std::span<const Pair> pairs) const;

  // Dropout masks and hidden tokens depend on `dropout_seed` and the fragment, and so on neither
  // the rank nor the rest of the batch.
  PackedGraphs pack_graphs(std::span<const uint32_t> fragments,
                           std::optional<uint64_t> dropout_seed = std::nullopt) const;

  PackedPairs pack_pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const;

 private:
  void add_features(const StoredGraph& graph, bool with_tokens,
                    std::optional<uint64_t> dropout_seed, SparseRows& features) const;

  const Dataset& data_;
  InputOptions options_;
  StringRows rows_;
  uint32_t block_kind_;
};

}  // namespace magnet
