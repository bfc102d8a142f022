#pragma once

#include <cstdint>

namespace magnet {

// What a model's work on one graph costs, in any unit: so much for each node, and so much more for
// each node that this one attends to.
struct GraphCost {
  int64_t node = 0;
  int64_t faced_node = 0;

  int64_t of(int64_t nodes, int64_t faced) const { return nodes * (node + faced_node * faced); }
};

// By which a step is dealt out to the ranks.
struct Costs {
  GraphCost encoding = {1, 0};  // a graph faces itself
  GraphCost matching = {0, 0};  // it faces the same view of the pair's other side
};

}  // namespace magnet
