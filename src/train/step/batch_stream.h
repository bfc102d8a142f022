#pragma once

#include <deque>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "data/samplers/sampler.h"
#include "models/inputs/dealing.h"
#include "runtime/runtime.h"
#include "train/config.h"
#include "train/step/feeding.h"

namespace magnet {

// How far a run has come.
struct Position {
  int64_t step = 0;    // steps taken
  int64_t epoch = 0;   // epochs finished
  uint64_t pairs = 0;  // taken from the present epoch
};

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
  GraphBatch graphs;
  std::vector<Match> matches;
  std::vector<int32_t> table_rows;  // of the embedding table that the graphs use
  size_t pairs = 0;
  int64_t nodes = 0;  // the most that go through the model at once
  std::optional<EmbeddedPairs> embedded = std::nullopt;
};

Pass prepare_pass(const Feeder& feeder, const PassPlan& plan, std::optional<uint64_t> dropout_seed,
                  bool embeds = false, const IsMatched& is_matched = every_pair);

struct StepBatch {
  std::vector<Pass> passes;  // none if this rank has no pairs
  size_t pairs = 0;          // over all ranks
  Position after;
  uint64_t digest = 0;  // a sum over the pairs of all ranks, the same in any order
};

// The steps of a run from `start` to the end of its budget, prepared ahead on other threads. A
// step's pairs depend on the seed and the step alone. An epoch's last step may be short, so that
// no pair is seen twice.
class BatchStream {
 public:
  BatchStream(Feeding feeding, const Runtime& runtime, const LoopOptions& options, Loss loss,
              uint64_t seed, Position start);

  // Of the whole run.
  int64_t total_steps() const { return total_steps_; }

  // Empty once the budget is spent.
  std::optional<StepBatch> next();

  // Makes next() give its last step again. From then on passes have half the size of `too_large` at
  // most, and fewer steps wait in memory. False if neither can be lowered.
  bool repeat_with_less_memory(const Pass& too_large);

  int64_t pass_nodes() const { return feeding_.pass_nodes; }

  // The work of a thread that prepares a step.
  StepBatch prepare(const std::vector<Pair>& pairs, Position after) const;

 private:
  void prefetch(int64_t steps);
  void restart_from(Position position, int64_t steps_ahead);

  Feeding feeding_;
  const Runtime& runtime_;
  LoopOptions options_;
  Loss loss_;
  uint64_t seed_;
  uint64_t pairs_per_epoch_;
  int64_t total_steps_;
  std::unique_ptr<Sampler> sampler_;
  Position before_last_;  // the step that next() gave last
  Position taken_;
  Position planned_;
  std::deque<std::future<StepBatch>> ahead_;  // last, so that its threads end first
};

}  // namespace magnet
