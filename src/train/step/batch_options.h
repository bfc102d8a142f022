#pragma once

#include <cstdint>
#include <string>

#include "base/schema.h"

namespace magnet {

// Which pairs make up a step, and how many of them go through the model at once.
struct BatchOptions {
  std::string sampler = "random";
  int64_t block_fragments = 8;
  int64_t pass_nodes = 0;      // zero picks a size that suits the device
  int64_t resident_mb = 8192;  // of a GPU, for keeping the training graphs there

  void declare(Schema& schema) {
    schema.text("train.sampler", sampler, {"random", "neighbours", "block"});
    // A fragment's gradient is summed over its pairs in the activations' type, and bf16 runs out of
    // digits at a few hundred.
    schema.integer("train.block_fragments", block_fragments, 2, 128);
    schema.integer("train.pass_nodes", pass_nodes, 0, 1 << 24);
    schema.integer("train.resident_mb", resident_mb, 0, 8192);
  }
};

}  // namespace magnet
