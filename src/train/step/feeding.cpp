#include "train/step/feeding.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "base/log.h"

namespace magnet {
namespace {

// A CPU wants activations that stay in its cache.
constexpr int64_t kPassNodesForEachThread = 1024;

constexpr int64_t kUsualPrefetch = 2;
constexpr int64_t kMostPackingThreads = 8;
// One launches the forward pass, and one the backward pass.
constexpr int64_t kThreadsThatDriveAGpu = 2;

// The rest is for the passes. Joining the graphs' pieces briefly takes half as much again.
constexpr int64_t kFreeBytesForEachResidentOne = 4;
// A step holds the table's whole gradient, its touched rows, and those with the other gradients.
constexpr int64_t kWeightCopiesInAStep = 3;

void settle_for_gpu(Feeding& feeding, const Model& model, const Runtime& runtime,
                    const LoopOptions& options) {
  Feeder& feeder = feeding.feeder;
  const int64_t budget = std::min(options.batches.resident_mb << 20,
                                  runtime.free_device_bytes() / kFreeBytesForEachResidentOne);
  const int64_t bytes =
      budget == 0
          ? 0
          : feeder.keep_on_device(feeder.packer().data().fragments_of(options.split), budget);
  const int64_t weight_bytes = static_cast<int64_t>(model.parameters().flat().nbytes());
  feeding.pass_nodes =
      gpu_pass_nodes(runtime.free_device_bytes() - kWeightCopiesInAStep * weight_bytes,
                     model.node_bytes().training);
  if (!feeder.streams()) {
    log_info("the training graphs stay on the GPU, in {:.1f} MiB",
             static_cast<double>(bytes) / (1 << 20));
    return;
  }
  // Packing a step takes a thread longer than a GPU needs to train on it.
  feeding.prefetch = std::clamp(at::get_num_threads() - kThreadsThatDriveAGpu, kUsualPrefetch,
                                kMostPackingThreads);
  log_info(
      "the host packs every step: the graphs may take {} MiB of the GPU (train.resident_mb), "
      "and need more",
      budget >> 20);
}

}  // namespace

Feeding prepare_feeding(const Packer& packer, const Model& model, const Runtime& runtime,
                        const LoopOptions& options) {
  Feeding feeding{Feeder(packer, runtime.placement()),
                  kPassNodesForEachThread * at::get_num_threads(), kUsualPrefetch};
  if (runtime.placement().device.is_cuda()) settle_for_gpu(feeding, model, runtime, options);
  if (options.batches.pass_nodes > 0) feeding.pass_nodes = options.batches.pass_nodes;
  if (options.prefetch > 0) feeding.prefetch = options.prefetch;
  return feeding;
}

}  // namespace magnet
