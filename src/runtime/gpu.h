#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "dist/communicator.h"

namespace magnet {

// All that differs between the CPU build and the CUDA build.

struct Gpu {
  std::string name;
  uint64_t identity = 0;  // a hash of the UUID: equal only for the same physical device
  bool has_bf16 = false;
  std::string bus_id;  // such as "00000000:3B:00.0"
};

bool built_with_cuda();
int visible_gpus();

// Makes no context on that device, and so takes none of its memory.
Gpu describe_gpu(int index);

// Makes that device the calling thread's current one.
void select_gpu(int index);

// Of the current device, with what LibTorch has cached and does not use.
int64_t free_gpu_bytes();

// The most that tensors have taken of the current device since the process started.
int64_t peak_gpu_bytes();

// While set, a LibTorch call that waits for the device throws.
void forbid_waiting_for_gpu(bool forbidden);

std::unique_ptr<Communicator> connect_nccl(Communicator& host, double timeout_seconds);

}  // namespace magnet
