#include "data/semantic_variant.h"

#include <algorithm>

#include "data/store/shards.h"
#include "graphs/control_flow.h"

namespace magnet {

uint32_t variant_node_count(const Dataset& data, uint32_t fragment, Variant variant) {
  const uint32_t dropped =
      variant == Variant::operations ? data.index().variable_counts.at(fragment) : 0;
  return data.node_count(fragment, View::semantic) - dropped;
}

StoredGraph variant_graph(const Dataset& data, uint32_t fragment, Variant variant) {
  StoredGraph graph = (*data.fragment(fragment))[static_cast<size_t>(View::semantic)];
  const size_t first_variable = variant_node_count(data, fragment, Variant::operations);
  if (variant == Variant::operations) {
    graph.kinds.resize(first_variable);
    graph.edges = bypass_variables(graph.edges, first_variable);
    normalise_edges(graph.edges);
  }
  for (size_t node = first_variable; node < graph.kinds.size(); ++node) {
    graph.kinds[node] = graph.tokens[graph.token_offsets[node] + token_of(variant)];
  }
  graph.tokens.resize(graph.token_offsets[first_variable]);
  graph.token_offsets.resize(first_variable);
  graph.token_offsets.resize(graph.kinds.size() + 1, graph.tokens.size());
  return graph;
}

}  // namespace magnet
