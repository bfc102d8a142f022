#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "data/dataset.h"

namespace magnet {

// One appearance of a fragment in a batch, perhaps altered. Instances of one fragment are encoded
// apart, and each copy has a dropout of its own.
struct Instance {
  uint32_t fragment = 0;
  uint32_t copy = 0;
  // It keeps this share of each graph's nodes, which follow the order of the code. They begin at
  // `start`, also a share, and go on from the first node when they pass the last.
  double kept = 1;
  double start = 0;
  bool hides_name = false;  // the token that is the fragment's own name
  bool only_name = false;   // each graph is one node, with that token alone

  bool is_altered() const { return kept < 1 || hides_name || only_name; }
  bool is_plain() const { return copy == 0 && !is_altered(); }

  // Of a graph with so many.
  int64_t kept_nodes(int64_t nodes) const;
};

std::vector<Instance> plain_instances(std::span<const uint32_t> fragments);

// One graph of the instance's fragment, as the instance has it.
StoredGraph altered_graph(const StoredGraph& graph, const Instance& instance, const Dataset& data);

}  // namespace magnet
