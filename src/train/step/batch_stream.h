#pragma once

#include <deque>
#include <future>
#include <optional>

#include "train/step/mixture.h"

namespace magnet {

// How fast a run's batches reach its device, and in which portions.
struct Pace {
  PassLimits limits;
  int64_t steps_ahead = 0;
};

// Settles what the config leaves to the device, and puts the training graphs there if it has room.
// Call it once the weights and the optimiser have their memory. A collective.
Pace settle_pace(Mixture& mixture, const Model& model, const Runtime& runtime,
                 const TrainConfig& config);

struct StepBatch {
  std::unique_ptr<Work> work;
  Position after;
};

// The steps of a run from `steps_taken` to the end of its budget, prepared ahead on other threads.
class BatchStream {
 public:
  BatchStream(Mixture& mixture, Pace pace, const LoopOptions& options, int64_t steps_taken);

  // Of the whole run.
  int64_t total_steps() const { return total_steps_; }

  // Empty once the budget is spent.
  std::optional<StepBatch> next();

  // Makes next() give its last step again. From then on passes have half the size of `too_large` at
  // most, and fewer activations and steps wait in memory. False if none of these can be lowered.
  bool repeat_with_less_memory(PassSize too_large);

  int64_t pass_nodes() const { return pace_.limits.pass_nodes; }

 private:
  void prefetch(int64_t steps);
  void restart_after(int64_t step, int64_t steps_ahead);

  Mixture& mixture_;
  Timetable timetable_;
  Pace pace_;
  int64_t total_steps_;
  int64_t taken_;
  std::deque<std::future<std::unique_ptr<Work>>> ahead_;  // last, so that its threads end first
};

}  // namespace magnet
