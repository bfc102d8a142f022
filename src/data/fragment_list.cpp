#include "data/fragment_list.h"

namespace magnet {

void FragmentList::add(const ParsedFragment& fragment) {
  auto stored = std::make_shared<StoredFragment>();
  for (size_t view = 0; view < stored->size(); ++view) {
    StoredGraph& graph = (*stored)[view];
    const std::vector<Node>& nodes = fragment.views[view].nodes;
    graph.edges = fragment.views[view].edges;
    graph.kinds.reserve(nodes.size());
    graph.token_offsets.reserve(nodes.size() + 1);
    graph.token_offsets.push_back(0);
    for (const Node& node : nodes) {
      graph.kinds.push_back(strings.add(node.kind));
      for (const std::string& token : node.tokens) graph.tokens.push_back(strings.add(token));
      graph.token_offsets.push_back(graph.tokens.size());
    }
  }
  fragments.push_back(std::move(stored));
  token_hashes.push_back(fragment.signature.exact_hash);
  variable_counts.push_back(count_variables(fragment.views[static_cast<size_t>(View::semantic)]));
}

}  // namespace magnet
