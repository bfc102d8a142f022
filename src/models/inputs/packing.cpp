#include "models/inputs/packing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "models/inputs/offset.h"

namespace magnet {
namespace {

// Appends D^-1/2 (A + I) D^-1/2, where A has each edge once in both directions.
void add_adjacency(const StoredGraph& graph, SparseRows& matrix) {
  const size_t nodes = graph.kinds.size();
  const size_t first_node = matrix.offsets.size() - 1;

  // A counting sort by row. Filling from the back leaves each row's start in `starts`.
  std::vector<uint32_t> starts(nodes + 1, 1);
  starts.back() = 0;
  for (const Edge& edge : graph.edges) {
    ++starts[edge.from];
    ++starts[edge.to];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> neighbours(starts.back());
  for (uint32_t node = 0; node < nodes; ++node) neighbours[--starts[node]] = node;
  for (const Edge& edge : graph.edges) {
    neighbours[--starts[edge.from]] = edge.to;
    neighbours[--starts[edge.to]] = edge.from;
  }

  std::vector<double> scales(nodes);
  std::vector<size_t> last_row_with(nodes, nodes);
  for (size_t node = 0; node < nodes; ++node) {
    for (uint32_t at = starts[node]; at < starts[node + 1]; ++at) {
      if (std::exchange(last_row_with[neighbours[at]], node) == node) continue;
      matrix.columns.push_back(static_cast<int32_t>(first_node + neighbours[at]));
    }
    const size_t degree = matrix.columns.size() - matrix.offsets.back();
    scales[node] = 1 / std::sqrt(static_cast<double>(degree));
    matrix.offsets.push_back(as_offset(matrix.columns.size()));
  }
  for (size_t node = 0; node < nodes; ++node) {
    const size_t row = first_node + node;
    for (int32_t at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      matrix.weights.push_back(scales[node] * scales[matrix.columns[at] - first_node]);
    }
  }
}

void add_typed_edges(const StoredGraph& graph, const GraphReader& reader, TypedEdges& edges) {
  const size_t first_node = edges.offsets.size() - 1;
  std::vector<size_t> next(graph.kinds.size() + 1);
  next[0] = edges.sources.size();
  for (const auto [from, to] : graph.edges) {
    ++next[from + 1];
    ++next[to + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (const size_t end : std::span(next).subspan(1)) edges.offsets.push_back(as_offset(end));
  edges.sources.resize(next.back());
  edges.types.resize(next.back());
  const auto add = [&](uint32_t source, uint32_t target, int32_t type) {
    edges.sources[next[target]] = static_cast<int32_t>(first_node + source);
    edges.types[next[target]++] = type;
  };
  for (const auto [from, to] : graph.edges) {
    const int32_t type = reader.edge_type(graph, {from, to});
    add(from, to, type);
    add(to, from, type + reader.edge_types());
  }
}

}  // namespace

int32_t FragmentLayout::place_of(uint32_t fragment) const {
  return static_cast<int32_t>(std::ranges::lower_bound(fragments, fragment) - fragments.begin());
}

std::vector<uint32_t> sides_of(std::span<const Pair> pairs) {
  std::vector<uint32_t> sides;
  for (const auto side : {&Pair::a, &Pair::b}) {
    for (const Pair& pair : pairs) sides.push_back(pair.*side);
  }
  return sides;
}

Packer::Packer(const Dataset& data, const Vocabulary& vocabulary, InputOptions options)
    : data_(data),
      options_(std::move(options)),
      rows_(data.strings(), vocabulary, options_),
      reader_(options_.reader(data)),
      featuriser_(options_.featuriser ? options_.featuriser(data, rows_) : nullptr) {}

int64_t Packer::node_count(const Instance& instance, View view) const {
  if (featuriser_) return 1;
  const int64_t nodes = reader_->node_count(instance.fragment, view);
  return instance.is_altered() ? instance.kept_nodes(nodes) : nodes;
}

int64_t Packer::node_count(const Instance& instance) const {
  int64_t nodes = 0;
  for (const View view : options_.views) nodes += node_count(instance, view);
  return nodes;
}

FragmentLayout Packer::lay_out(std::span<const Pair> pairs) const {
  FragmentLayout layout{sides_of(pairs)};
  auto& fragments = layout.fragments;
  std::ranges::sort(fragments);
  fragments.erase(std::unique(fragments.begin(), fragments.end()), fragments.end());
  for (const uint32_t fragment : fragments) {
    layout.first_rows.push_back(as_offset(layout.first_rows.back() + node_count(fragment)));
  }
  return layout;
}

std::vector<int32_t> Packer::graph_offsets(std::span<const uint32_t> fragments) const {
  std::vector<int32_t> offsets = {0};
  for (const uint32_t fragment : fragments) {
    for (const View view : options_.views) {
      offsets.push_back(as_offset(offsets.back() + node_count(fragment, view)));
    }
  }
  return offsets;
}

PackedGraphs Packer::pack_graphs(std::span<const Instance> instances,
                                 std::optional<uint64_t> dropout_seed) const {
  PackedGraphs packed;
  for (const Instance& instance : instances) {
    const uint64_t identity = uint64_t{instance.copy} << 32 | instance.fragment;
    const auto seed = dropout_seed ? std::optional(mix(*dropout_seed, identity)) : std::nullopt;
    if (featuriser_) {
      featuriser_->add(instance, seed, packed);
      packed.graph_offsets.push_back(as_offset(packed.features.offsets.size() - 1));
      continue;
    }
    for (const View view : options_.views) {
      auto graph = reader_->graph(instance.fragment, view);
      if (instance.is_altered())
        graph = std::make_shared<StoredGraph>(altered_graph(*graph, instance, data_));
      add_features(*graph, options_.reads_tokens(view), seed, packed.features);
      if (options_.edges == Edges::adjacency) add_adjacency(*graph, packed.adjacency);
      packed.graph_offsets.push_back(as_offset(packed.features.offsets.size() - 1));
    }
    if (!seed) continue;
    Random random(*seed);
    while (std::ssize(packed.dropout_masks) < packed.graph_offsets.back()) {
      packed.dropout_masks.push_back(static_cast<int32_t>(random.below(kDropoutMasks)));
    }
  }
  return packed;
}

std::vector<int32_t> Packer::feature_tokens(std::span<const uint32_t> fragments) const {
  std::vector<int32_t> tokens;
  for (const uint32_t fragment : fragments) {
    for (const View view : options_.views) {
      const auto graph = reader_->graph(fragment, view);
      for (size_t node = 0; node < graph->kinds.size(); ++node) {
        tokens.push_back(kNoToken);
        if (!options_.reads_tokens(view)) continue;
        for (uint32_t at = graph->token_offsets[node]; at < graph->token_offsets[node + 1]; ++at) {
          const uint32_t token = graph->tokens[at];
          tokens.insert(tokens.end(), rows_.token_rows(token).size(), static_cast<int32_t>(token));
        }
      }
    }
  }
  return tokens;
}

TypedEdges Packer::pack_edges(std::span<const uint32_t> fragments) const {
  TypedEdges edges;
  for (const uint32_t fragment : fragments) {
    for (const View view : options_.views) {
      add_typed_edges(*reader_->graph(fragment, view), *reader_, edges);
    }
  }
  return edges;
}

PackedPairs Packer::pack_pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const {
  const std::vector<uint32_t> sides = sides_of(pairs);
  PackedPairs packed{
      graph_offsets(sides), {}, pairs.size(), lay_out(pairs).fragments.size() < sides.size()};
  for (const uint32_t fragment : sides) {
    int32_t start = layout.first_rows[layout.place_of(fragment)];
    for (const View view : options_.views) {
      packed.encoded_starts.push_back(start);
      start += static_cast<int32_t>(node_count(fragment, view));
    }
  }
  return packed;
}

void Packer::add_features(const StoredGraph& graph, bool with_tokens,
                          std::optional<uint64_t> dropout_seed, SparseRows& features) const {
  // A token is hidden wherever it occurs in the fragment, or its other places would give it away.
  const auto is_hidden = [&](uint32_t token) {
    return dropout_seed && Random(mix(*dropout_seed, token)).fraction() < options_.token_dropout;
  };
  for (size_t node = 0; node < graph.kinds.size(); ++node) {
    features.columns.push_back(rows_.kind_row(graph.kinds[node]));
    features.weights.push_back(1);
    if (with_tokens) {
      for (uint32_t at = graph.token_offsets[node]; at < graph.token_offsets[node + 1]; ++at) {
        if (is_hidden(graph.tokens[at])) continue;
        for (const int32_t row : rows_.token_rows(graph.tokens[at]))
          features.columns.push_back(row);
      }
      const size_t pieces = features.columns.size() - features.weights.size();
      for (size_t piece = 0; piece < pieces; ++piece) {
        features.weights.push_back(1 / static_cast<double>(pieces));
      }
    }
    features.offsets.push_back(as_offset(features.columns.size()));
  }
}

}  // namespace magnet
