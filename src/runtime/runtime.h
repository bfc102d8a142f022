#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>

#include "dist/world.h"
#include "runtime/options.h"
#include "runtime/placement.h"

namespace magnet {

// One rank's device, precision and threads, and collectives over its tensors.
class Runtime {
 public:
  // A collective: the ranks agree on what `auto` means.
  Runtime(World& world, const RuntimeOptions& options);

  const Placement& placement() const { return placement_; }
  int rank() const { return host_.rank(); }
  int size() const { return host_.size(); }
  bool is_first() const { return rank() == 0; }
  Communicator& host() const { return host_; }

  // Such as "2 ranks over mpi, cpu, bf16, 1 thread each".
  std::string describe() const;

  // What a message calls the memory that the model works in.
  std::string_view memory_name() const {
    return placement_.device.is_cpu() ? "memory" : "GPU memory";
  }

  // The GPU memory that every rank can still take; zero on CPUs. A collective.
  int64_t free_device_bytes() const;

  // In place, on contiguous tensors of any device. With NCCL they only enqueue, like any kernel.
  void all_reduce(const at::Tensor& tensor) const;
  void broadcast(const at::Tensor& tensor, int root) const;

  // Waits for those, and throws if one failed. Call it before storing what came of them.
  void finish_collectives() const;

 private:
  template <class Collective>
  void communicate(const at::Tensor& tensor, int root, Collective collective) const;

  Communicator& host_;
  std::unique_ptr<Communicator> nccl_;
  Placement placement_;
  std::string device_name_ = "cpu";
  int ranks_on_device_ = 1;
};

// "fp32", "bf16" or "fp64".
std::string precision_name(at::ScalarType type);

}  // namespace magnet
