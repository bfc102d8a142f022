#include "models/inputs/instance.h"

#include <algorithm>
#include <cmath>

namespace magnet {
namespace {

StoredGraph name_alone(const StoredGraph& graph, const std::string& name, const Dataset& data) {
  if (graph.kinds.empty()) return graph;
  const auto found = std::ranges::find_if(
      graph.tokens, [&](uint32_t token) { return data.strings()[token] == name; });
  StoredGraph alone{
      .kinds = {graph.kinds.front()}, .token_offsets = {0}, .tokens = {}, .edges = {}};
  if (found != graph.tokens.end()) alone.tokens.push_back(*found);
  alone.token_offsets.push_back(alone.tokens.size());
  return alone;
}

}  // namespace

int64_t Instance::kept_nodes(int64_t nodes) const {
  if (only_name) return std::min<int64_t>(nodes, 1);
  return std::min<int64_t>(nodes, std::max(1LL, std::llround(kept * static_cast<double>(nodes))));
}

std::vector<Instance> plain_instances(std::span<const uint32_t> fragments) {
  std::vector<Instance> instances;
  instances.reserve(fragments.size());
  for (const uint32_t fragment : fragments) instances.push_back({fragment});
  return instances;
}

StoredGraph altered_graph(const StoredGraph& graph, const Instance& instance, const Dataset& data) {
  constexpr int64_t kDropped = -1;
  const int64_t nodes = std::ssize(graph.kinds), kept = instance.kept_nodes(nodes);
  const int64_t first = std::llround(instance.start * static_cast<double>(nodes));
  const std::string& name = data.fragment_name(instance.fragment);
  if (instance.only_name) return name_alone(graph, name, data);
  const std::vector<std::string>& strings = data.strings();

  StoredGraph altered{.kinds = {}, .token_offsets = {0}, .tokens = {}, .edges = {}};
  std::vector<int64_t> new_place(nodes, kDropped);
  for (int64_t node = 0; node < nodes; ++node) {
    if ((node + nodes - first % nodes) % nodes >= kept) continue;
    new_place[node] = std::ssize(altered.kinds);
    altered.kinds.push_back(graph.kinds[node]);
    for (uint32_t at = graph.token_offsets[node]; at < graph.token_offsets[node + 1]; ++at) {
      if (instance.hides_name && strings[graph.tokens[at]] == name) continue;
      altered.tokens.push_back(graph.tokens[at]);
    }
    altered.token_offsets.push_back(altered.tokens.size());
  }
  for (const auto [from, to] : graph.edges) {
    if (new_place[from] == kDropped || new_place[to] == kDropped) continue;
    altered.edges.push_back(
        {static_cast<uint32_t>(new_place[from]), static_cast<uint32_t>(new_place[to])});
  }
  return altered;
}

}  // namespace magnet
