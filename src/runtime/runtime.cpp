#include "runtime/runtime.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "runtime/cpu.h"
#include "runtime/gpu.h"

namespace magnet {
namespace {

bool on_all_ranks(Communicator& host, bool here) {
  return std::ranges::count(all_gather(host, here ? 1 : 0), 0) == 0;
}

bool choose_gpus(Communicator& host, const RuntimeOptions& options) {
  const bool required = options.device == "cuda" || options.backend == "nccl";
  if (options.device == "cpu" || options.precision == "fp64") {
    if (required) throw InputError("cuda and nccl go with neither device cpu nor precision fp64");
    return false;
  }
  if (on_all_ranks(host, visible_gpus() > 0)) return true;
  if (!built_with_cuda()) {
    if (required)
      throw InputError("this build has no CUDA or NCCL: `make cuda` builds one that has");
  } else if (required) {
    throw InputError("a rank sees no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
  } else {
    log_warning("a rank sees no GPU, so all ranks use the CPU");
  }
  return false;
}

bool choose_nccl(Communicator& host, const Gpu& gpu, const std::string& backend) {
  if (backend == "mpi") return false;
  const auto identities = all_gather(host, static_cast<int64_t>(gpu.identity));
  const size_t distinct = std::set(identities.begin(), identities.end()).size();
  if (distinct == identities.size()) return backend == "nccl" || host.size() > 1;
  const std::string fault = fmt::format("{} ranks share {} GPU(s), and NCCL needs one for each",
                                        identities.size(), distinct);
  if (backend == "nccl") throw InputError("{}: start fewer ranks, or choose backend mpi", fault);
  log_warning("{}: using MPI, which is slower", fault);
  return false;
}

// The same on all ranks, which must cut a split into the same batches.
int64_t batch_nodes_for(Communicator& host, const Gpu& gpu) {
  // Twice what a node keeps for the backward pass, at the paper's size in fp32.
  constexpr int64_t kNodeBytes = 84'000;
  constexpr int64_t kEnough = 1 << 19;
  return std::min(kEnough, std::ranges::min(all_gather(host, gpu.memory_bytes)) / kNodeBytes);
}

Element element_of(const at::Tensor& tensor) {
  switch (tensor.scalar_type()) {
    case at::kFloat:
      return Element::float32;
    case at::kDouble:
      return Element::float64;
    case at::kLong:
      return Element::int64;
    default:
      throw std::logic_error("sums over ranks need fp32, fp64 or int64");
  }
}

}  // namespace

Runtime::Runtime(World& world, const RuntimeOptions& options) : host_(world.communicator()) {
  bool has_bf16 = cpu_has_bf16();
  if (choose_gpus(host_, options)) {
    const int index = world.local_rank() % visible_gpus();
    const Gpu gpu = select_gpu(index);
    placement_.device = at::Device(at::kCUDA, static_cast<at::DeviceIndex>(index));
    placement_.gpu_batch_nodes = batch_nodes_for(host_, gpu);
    device_name_ = gpu.name;
    has_bf16 = gpu.has_bf16;
    if (options.precision == "bf16" && !has_bf16) {
      throw InputError("the {} has no bf16: choose precision fp32 or auto", gpu.name);
    }
    if (choose_nccl(host_, gpu, options.backend)) {
      nccl_ = connect_nccl(host_, options.nccl_timeout_seconds);
    }
  }

  has_bf16 = on_all_ranks(host_, has_bf16);
  if (options.precision == "fp64") placement_.activations = at::kDouble;
  if (options.precision == "bf16" || (options.precision == "auto" && has_bf16)) {
    placement_.activations = at::kBFloat16;
  }

  // Adam's means of rare tokens decay into subnormal numbers, on which some processors are a
  // hundred times slower. Threads that start later inherit the setting.
  at::globalContext().setFlushDenormal(true);
  const int cores = cores_for_this_rank(host_);
  if (options.threads > 0) {
    at::set_num_threads(static_cast<int>(options.threads));
  } else if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    at::set_num_threads(cores);
  }
  keep_freed_memory();
  limit_kernel_caches();
}

std::string Runtime::describe() const {
  const std::string ranks = size() == 1 && !nccl_ ? "1 rank"
                                                  : fmt::format("{} rank(s) over {}", size(),
                                                                (nccl_ ? *nccl_ : host_).name());
  return fmt::format("{}, {}, {}, {} thread(s) each", ranks, device_name_,
                     precision_name(placement_.activations), at::get_num_threads());
}

template <class Collective>
void Runtime::communicate(const at::Tensor& tensor, Collective collective) const {
  TORCH_CHECK(tensor.is_contiguous(), "collectives need contiguous tensors");
  if (tensor.is_cpu()) {
    collective(host_, tensor.data_ptr());
  } else if (nccl_) {
    collective(*nccl_, tensor.data_ptr());
  } else if (size() > 1) {
    // Few MPI builds can read device memory.
    const at::Tensor staged =
        at::empty(tensor.sizes(), tensor.options().device(at::kCPU).pinned_memory(true));
    staged.copy_(tensor);
    collective(host_, staged.data_ptr());
    tensor.copy_(staged, /*non_blocking=*/true);
  }
}

void Runtime::all_reduce(const at::Tensor& tensor) const {
  communicate(tensor, [&](Communicator& ranks, void* data) {
    ranks.all_reduce(data, tensor.numel(), element_of(tensor));
  });
}

void Runtime::broadcast(const at::Tensor& tensor, int root) const {
  communicate(tensor, [&](Communicator& ranks, void* data) {
    ranks.broadcast(data, tensor.nbytes(), root);
  });
}

void Runtime::finish_collectives() const {
  if (nccl_) nccl_->finish_enqueued();
}

std::string precision_name(at::ScalarType type) {
  if (type == at::kBFloat16) return "bf16";
  return type == at::kDouble ? "fp64" : "fp32";
}

}  // namespace magnet
