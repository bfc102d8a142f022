#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/dataset.h"
#include "models/inputs/instance.h"
#include "models/inputs/options.h"
#include "models/inputs/sparse_rows.h"
#include "models/inputs/vocabulary.h"

namespace magnet {

// Each node draws one of this many dropout masks.
inline constexpr int32_t kDropoutMasks = 1 << 16;

// In place of the token behind a feature that is a node's kind.
inline constexpr int32_t kNoToken = -1;

// The edges that end in each node (CSR).
struct TypedEdges {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> sources;
  std::vector<int32_t> types;
};

// What a featuriser gives besides each fragment's row of features.
struct Interior {
  // A graph for each fragment.
  SparseRows nodes;  // [nodes, vocabulary rows]
  TypedEdges edges;
  std::vector<int32_t> node_offsets = {0};  // [fragments + 1]

  std::vector<int32_t> roles;  // of each entry of the features

  // How those entries spread over a matrix with a row for each fragment: the entry, its place in
  // the flattened matrix, and its value there.
  std::vector<int32_t> spelt_terms, spelt_places;
  std::vector<double> spelt_values;
};

// Fragments end to end, and within a fragment its views end to end. Nothing is padded.
struct PackedGraphs {
  SparseRows features;   // [nodes, vocabulary rows]: a node's kind, plus the mean of its tokens
  SparseRows adjacency;  // [nodes, nodes]: symmetric, with self-loops, normalised at both ends
  std::vector<int32_t> graph_offsets = {0};  // [fragments * views + 1]
  std::vector<int32_t> dropout_masks;        // [nodes], or empty for no dropout
  Interior interior;
};

// The graphs of pairs: all first sides end to end, then all second sides.
struct PackedPairs {
  std::vector<int32_t> graph_offsets = {0};  // [2 * pairs * views + 1]
  std::vector<int32_t> encoded_starts;       // of each graph, the first row of its encoding
  size_t pairs = 0;
  bool repeats_fragments = false;
};

// Distinct fragments, and where each one's nodes start when they are packed in this order.
struct FragmentLayout {
  std::vector<uint32_t> fragments;        // ascending
  std::vector<int32_t> first_rows = {0};  // [fragments + 1]

  int32_t place_of(uint32_t fragment) const;
};

// The fragments of pairs in the order of PackedPairs.
std::vector<uint32_t> sides_of(std::span<const Pair> pairs);

// Turns fragments and pairs of one data set into one model's inputs. Any thread may call it.
class Packer {
 public:
  Packer(const Dataset& data, const Vocabulary& vocabulary, InputOptions options);
  // The featuriser refers to a member.
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  const Dataset& data() const { return data_; }
  const InputOptions& options() const { return options_; }
  const std::vector<View>& views() const { return options_.views; }

  // Over the views that the model reads.
  int64_t node_count(const Instance& instance) const;
  int64_t node_count(const Instance& instance, View view) const;
  int64_t node_count(uint32_t fragment) const { return node_count(Instance{fragment}); }
  int64_t node_count(uint32_t fragment, View view) const {
    return node_count(Instance{fragment}, view);
  }

  // The nodes that encoding takes, by which passes are sized. With a featuriser, there may be many
  // behind the one that results.
  int64_t work(const Instance& instance) const {
    return featuriser_ ? featuriser_->work(instance) : node_count(instance);
  }

  // Each fragment once, in however many of the pairs it occurs.
  FragmentLayout lay_out(std::span<const Pair> pairs) const;

  // Where each graph starts when the fragments are laid end to end, and where the last ends.
  std::vector<int32_t> graph_offsets(std::span<const uint32_t> fragments) const;

  // Dropout masks and hidden tokens depend on `dropout_seed`, the fragment and its copy, and so on
  // neither the rank nor the rest of the batch.
  PackedGraphs pack_graphs(std::span<const Instance> instances,
                           std::optional<uint64_t> dropout_seed = std::nullopt) const;
  PackedGraphs pack_graphs(std::span<const uint32_t> fragments,
                           std::optional<uint64_t> dropout_seed = std::nullopt) const {
    return pack_graphs(plain_instances(fragments), dropout_seed);
  }

  // The token behind each of the features that pack_graphs gives when it hides none.
  std::vector<int32_t> feature_tokens(std::span<const uint32_t> fragments) const;

  // Among the nodes of the fragments, laid end to end. For Edges::typed.
  TypedEdges pack_edges(std::span<const uint32_t> fragments) const;

  PackedPairs pack_pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const;

 private:
  void add_features(const StoredGraph& graph, bool with_tokens,
                    std::optional<uint64_t> dropout_seed, SparseRows& features) const;

  const Dataset& data_;
  InputOptions options_;
  StringRows rows_;
  std::unique_ptr<GraphReader> reader_;
  std::unique_ptr<Featuriser> featuriser_;  // or null
};

}  // namespace magnet
