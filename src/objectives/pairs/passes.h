#pragma once

#include <optional>
#include <vector>

#include "models/inputs/dealing.h"
#include "objectives/objective.h"
#include "objectives/pairs/pair_loss.h"

namespace magnet {

// Pairs that are matched at once.
struct Match {
  PairBatch pairs;
  at::Tensor labels;
};

// Pairs that are compared by their fragments' embeddings.
struct EmbeddedPairs {
  NodeSets fragments;
  at::Tensor a, b;  // places among those fragments
  at::Tensor labels;
};

// Fragments that a rank encodes at once, and the pairs among them.
struct Pass {
  TrainingGraphs graphs;
  std::vector<Match> matches;
  PassSize size;
  std::optional<EmbeddedPairs> embedded = std::nullopt;
};

Pass prepare_pass(const Feeder& feeder, const PassPlan& plan, std::optional<uint64_t> dropout_seed,
                  bool embeds = false, const IsMatched& is_matched = every_pair);

// Adds the gradient of the pass's summed loss to the weights', and that loss to `total`. Returns
// each match's scores.
std::vector<at::Tensor> descend_pass(const Pass& pass, const PairLoss& loss, Descent& descent,
                                     LossSum& total);

// A rank's passes of one step.
struct PairWork final : Work {
  LossSum descend(Descent& descent) const override;

  PairLoss loss;
  std::vector<Pass> passes;  // none if this rank has no pairs
  size_t pairs = 0;          // over all ranks
};

}  // namespace magnet
