#include "data/stored_fragment.h"

#include <algorithm>

#include "graphs/control_flow.h"

namespace magnet {

StoredGraph as_variant(StoredGraph graph, uint32_t variables, Variant variant) {
  const size_t first_variable = graph.kinds.size() - variables;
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
