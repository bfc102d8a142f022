#pragma once

// Who takes which part of a batch, and when. Pairs that share a fragment stay together where
// they can, so that it is encoded once.

#include <functional>
#include <span>
#include <vector>

#include "models/inputs/costs.h"
#include "models/inputs/packing.h"

namespace magnet {

// Whether a pair goes through Model::match, or is only compared by its embeddings.
using IsMatched = std::function<bool(const Pair&)>;
inline bool every_pair(const Pair& /*pair*/) {
  return true;
}

// The pairs that fall to `rank` when groups of linked pairs are dealt out by cost, dearest first,
// each to the rank that has least so far. A group is cut where it would overfill a rank.
std::vector<Pair> share_of_rank(std::span<const Pair> pairs, const Packer& packer,
                                const Costs& costs, int rank, int ranks,
                                const IsMatched& is_matched = every_pair);

// The ascending places of the instances that fall to `rank`, when they are dealt out likewise.
std::vector<int32_t> places_of_rank(std::span<const Instance> instances, const Packer& packer,
                                    const Costs& costs, int rank, int ranks);

// Pairs whose fragments are encoded together, in the runs in which they are then matched.
using PassPlan = std::vector<std::vector<Pair>>;

// No run matches more than `match_nodes` nodes and no pass encodes more than `encode_nodes`, unless
// one pair does. Only a group of linked pairs takes several runs.
std::vector<PassPlan> plan_passes(std::span<const Pair> pairs, const Packer& packer,
                                  int64_t match_nodes, int64_t encode_nodes,
                                  const IsMatched& is_matched = every_pair);

}  // namespace magnet
