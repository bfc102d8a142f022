#pragma once

#include "models/feeder.h"
#include "models/model.h"
#include "runtime/runtime.h"
#include "train/config.h"

namespace magnet {

// How a run's batches reach its device.
struct Feeding {
  Feeder feeder;
  int64_t pass_nodes = 0;
  int64_t prefetch = 0;  // steps
};

// Settles what the options leave to the device, and on a GPU puts the training graphs there if they
// fit. Call it once the weights and the optimiser have their memory. A collective.
Feeding prepare_feeding(const Packer& packer, const Model& model, const Runtime& runtime,
                        const LoopOptions& options);

}  // namespace magnet
