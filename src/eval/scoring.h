#pragma once

#include <string>

#include "eval/embeddings.h"
#include "eval/metrics.h"
#include "eval/options.h"
#include "models/inputs/packing.h"
#include "models/model.h"
#include "runtime/runtime.h"

namespace magnet {

// Scores every pair of a split. A collective: the ranks share the work, and all get all scores.
//
// Each fragment is encoded once, on one rank, as long as the encodings fit in the memory budget.
// Batches are cut without regard to the number of ranks, so the scores do not depend on it.
ScoredPairs score_split(const Model& model, const Packer& packer, const std::string& split,
                        const Runtime& runtime, const ScoringOptions& options);

// The same for any pairs, which messages call `name`.
ScoredPairs score_pairs(const Model& model, const Packer& packer, std::vector<Pair> pairs,
                        const std::string& name, const Runtime& runtime,
                        const ScoringOptions& options);

// Of ascending fragments, which messages call `name`. A collective, like score_split.
Embeddings embed_fragments(const Model& model, const Packer& packer,
                           std::vector<uint32_t> fragments, const std::string& name,
                           const Runtime& runtime, const ScoringOptions& options);

}  // namespace magnet
