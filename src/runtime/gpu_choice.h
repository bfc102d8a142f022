#pragma once

#include <cstdint>
#include <vector>

#include "dist/communicator.h"
#include "runtime/gpu.h"

namespace magnet {

// Which of the GPUs that it sees each rank takes, or -1 if it sees none. `seen` has their
// identities. A launcher may show each rank other GPUs, or the same under other numbers, so a
// rank's place on its machine does not say which is its own.
std::vector<int> deal_gpus(const std::vector<std::vector<uint64_t>>& seen);

struct GpuChoice {
  int index = -1;  // among those that this rank sees
  Gpu gpu;
  int ranks_on_it = 0;
  int gpus_in_use = 0;  // by the whole job
};

// A collective.
GpuChoice choose_gpu(Communicator& host);

bool in_slurm_job();

}  // namespace magnet
