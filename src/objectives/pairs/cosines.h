#pragma once

#include "objectives/objective.h"
#include "objectives/pairs/pair_loss.h"

namespace magnet {

// A rank's share of a step in which each pair scores the cosine of its embeddings, and costs
// `weight` times its loss. A fragment is embedded once, on one rank, however its pairs are linked.
std::unique_ptr<Work> pack_cosines(std::span<const Pair> pairs, const PairLoss& loss, double weight,
                                   const Lesson& lesson, const PassLimits& limits,
                                   std::optional<uint64_t> dropout_seed);

}  // namespace magnet
