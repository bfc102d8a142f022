#include "runtime/capacity.h"

#include <ATen/Parallel.h>

#include <algorithm>

namespace magnet {
namespace {

// A CPU wants activations that stay in its cache, but each pass also packs the weights and calls
// some hundred operators.
constexpr int64_t kPassNodesForEachThread = 1024;
constexpr int64_t kPassNodesForFixedCosts = 1024;
constexpr int64_t kCpuScoringNodes = 4096;
constexpr int64_t kLeastEncodedNodesForEachThread = 16384;
constexpr int64_t kCpuActivationBytes = 512 << 20;

constexpr int64_t kUsualStepsAhead = 2;
constexpr int64_t kMostPackingThreads = 8;
// One launches the forward pass, and one the backward pass.
constexpr int64_t kThreadsThatDriveAGpu = 2;

// A step holds the table's whole gradient, its touched rows, and those with the other gradients.
constexpr int64_t kWeightCopiesInAStep = 3;

// The rest is for the allocator's gaps, the libraries' own buffers and the batches that wait.
int64_t usable_part(int64_t free_bytes) {
  return free_bytes / 4 * 3;
}

// Enough to hide the launches, if the memory allows.
int64_t gpu_pass_nodes(int64_t free_bytes, int64_t node_bytes) {
  constexpr int64_t kEnough = 1 << 19;
  return std::clamp<int64_t>(usable_part(free_bytes) / node_bytes, 1, kEnough);
}

}  // namespace

int64_t room_for_graphs(const Runtime& runtime) {
  // The rest is for the passes. Joining the graphs' pieces briefly takes half as much again.
  return runtime.free_device_bytes() / 4;
}

TrainingCapacity training_capacity(const Runtime& runtime, int64_t node_bytes, int64_t weight_bytes,
                                   bool host_packs) {
  const int64_t threads = at::get_num_threads();
  if (runtime.placement().device.is_cpu()) {
    const int64_t nodes = kPassNodesForFixedCosts + kPassNodesForEachThread * threads;
    // A group of linked pairs that is not encoded at once has its fragments encoded many times.
    const int64_t encoded =
        std::max(kLeastEncodedNodesForEachThread * threads, kCpuActivationBytes / node_bytes);
    return {nodes, (encoded + nodes - 1) / nodes, kCpuActivationBytes, kUsualStepsAhead};
  }
  const int64_t free = runtime.free_device_bytes() - kWeightCopiesInAStep * weight_bytes;
  // Packing a step takes a thread longer than a GPU needs to train on it.
  const int64_t packing_threads =
      std::clamp(threads - kThreadsThatDriveAGpu, kUsualStepsAhead, kMostPackingThreads);
  return {gpu_pass_nodes(free, node_bytes), 1, std::max<int64_t>(0, usable_part(free)),
          host_packs ? packing_threads : kUsualStepsAhead};
}

ScoringCapacity scoring_capacity(const Runtime& runtime, int64_t node_bytes, int64_t most_bytes) {
  if (runtime.placement().device.is_cpu()) return {kCpuScoringNodes, most_bytes};
  // A quarter for the encodings, a quarter for the graphs, and half for a batch.
  const int64_t free = runtime.free_device_bytes();
  return {gpu_pass_nodes(free / 2, node_bytes), std::min(most_bytes, free / 4)};
}

}  // namespace magnet
