#include <stdexcept>

#include "runtime/gpu.h"

namespace magnet {

bool built_with_cuda() {
  return false;
}

int visible_gpus() {
  return 0;
}

Gpu describe_gpu(int /*index*/) {
  throw std::logic_error("this build has no CUDA");
}

void select_gpu(int /*index*/) {
  throw std::logic_error("this build has no CUDA");
}

int64_t free_gpu_bytes() {
  return 0;
}

int64_t peak_gpu_bytes() {
  return 0;
}

void forbid_waiting_for_gpu(bool /*forbidden*/) {}

std::unique_ptr<Communicator> connect_nccl(Communicator& /*host*/, double /*timeout_seconds*/) {
  throw std::logic_error("this build has no NCCL");
}

}  // namespace magnet
