#include "data/graph_sizes.h"

#include <algorithm>

#include "data/semantic_variant.h"

namespace magnet {
namespace {

struct SizeTally {
  GraphSize size;
  std::vector<bool> kinds, tokens;

  void add(const StoredGraph& graph) {
    size.fragments += graph.kinds.empty() ? 0 : 1;
    size.nodes += graph.kinds.size();
    size.edges += graph.edges.size();
    for (const uint32_t kind : graph.kinds) kinds[kind] = true;
    for (const uint32_t token : graph.tokens) tokens[token] = true;
  }
};

}  // namespace

std::vector<GraphSize> measure_graphs(const Dataset& data) {
  constexpr auto kSemantic = static_cast<size_t>(View::semantic);
  const std::vector<bool> unseen(data.strings().size());
  std::vector<SizeTally> tallies;
  tallies.reserve(kSemantic + kVariantNames.size());
  for (size_t view = 0; view < kSemantic; ++view) {
    tallies.push_back({{std::string(kViewNames[view])}, unseen, unseen});
  }
  for (const std::string_view variant : kVariantNames) {
    tallies.push_back({{"semantic " + std::string(variant)}, unseen, unseen});
  }
  for (uint32_t index = 0; index < data.fragment_count(); ++index) {
    const auto fragment = data.fragment(index);
    for (size_t view = 0; view < kSemantic; ++view) tallies[view].add((*fragment)[view]);
    for (size_t variant = 0; variant < kVariantNames.size(); ++variant) {
      tallies[kSemantic + variant].add(variant_graph(data, index, static_cast<Variant>(variant)));
    }
  }
  std::vector<GraphSize> sizes;
  for (SizeTally& tally : tallies) {
    tally.size.kinds = std::ranges::count(tally.kinds, true);
    tally.size.tokens = std::ranges::count(tally.tokens, true);
    if (tally.size.fragments > 0) sizes.push_back(std::move(tally.size));
  }
  return sizes;
}

}  // namespace magnet
