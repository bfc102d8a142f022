#pragma once

// How much work a rank's device takes at once. Each function is a collective, and gives all ranks
// the same answer. `node_bytes` is the most memory that one node of the work takes.

#include <cstdint>

#include "runtime/runtime.h"

namespace magnet {

// The device's own memory that graphs may stay in. A CPU has none.
int64_t room_for_graphs(const Runtime& runtime);

struct TrainingCapacity {
  int64_t pass_nodes = 0;
  // Linked pairs may encode this many passes' nodes together, rather than a fragment twice.
  int64_t encoded_passes = 1;
  int64_t activation_bytes = 0;  // that may wait for a later backward pass
  int64_t steps_ahead = 0;       // each prepared on a thread
};

// Call it once the weights, the optimiser and any resident graphs have their memory.
TrainingCapacity training_capacity(const Runtime& runtime, int64_t node_bytes, int64_t weight_bytes,
                                   bool host_packs);

struct ScoringCapacity {
  int64_t batch_nodes = 0;
  int64_t encoding_bytes = 0;
};

// The encodings get `most_bytes` at most.
ScoringCapacity scoring_capacity(const Runtime& runtime, int64_t node_bytes, int64_t most_bytes);

}  // namespace magnet
