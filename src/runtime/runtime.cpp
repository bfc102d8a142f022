#include "runtime/runtime.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "runtime/cpu.h"
#include "runtime/gpu_choice.h"
#include "runtime/gpu_watch.h"

namespace magnet {
namespace {

// In place of a root, for a collective to which all ranks give.
constexpr int kEveryRank = -1;

bool on_all_ranks(Communicator& host, bool here) {
  return std::ranges::count(all_gather(host, here ? 1 : 0), 0) == 0;
}

bool uses_gpus(Communicator& host, const RuntimeOptions& options) {
  const bool required = options.device == "cuda" || options.backend == "nccl";
  if (options.device == "cpu" || options.precision == "fp64") {
    if (required) throw InputError("cuda and nccl go with neither device cpu nor precision fp64");
    return false;
  }
  if (on_all_ranks(host, visible_gpus() > 0)) return true;
  if (!built_with_cuda()) {
    if (required)
      throw InputError(
          "this build has no CUDA or NCCL: `make cuda` builds one that has, and so does pip beside "
          "a PyTorch with CUDA");
  } else if (required) {
    throw InputError("a rank sees no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
  } else {
    log_warning("a rank sees no GPU, so all ranks use the CPU");
  }
  return false;
}

// NCCL takes ranks with different NCCL_HOSTIDs for different machines, and so lets them share a
// GPU. That is for testing it where there is only one.
bool nccl_tells_ranks_apart(Communicator& host, const Gpu& gpu) {
  const char* host_id = std::getenv("NCCL_HOSTID");
  const auto places = all_gather(
      host, static_cast<int64_t>(hash_bytes(host_id == nullptr ? "" : host_id, gpu.identity)));
  return std::set(places.begin(), places.end()).size() == places.size();
}

bool uses_nccl(Communicator& host, const GpuChoice& choice, const RuntimeOptions& options) {
  const std::string& backend = options.backend;
  if (choice.gpus_in_use == host.size()) {
    return backend == "nccl" || (backend == "auto" && host.size() > 1);
  }
  const std::string fault =
      fmt::format("{} ranks share {} GPU(s)", host.size(), choice.gpus_in_use);
  if (in_slurm_job() && !options.share_gpus) {
    throw InputError(
        "{}: ask Slurm for a GPU for each rank, as with --gpus-per-node, or allow it with "
        "train.share_gpus=true (--share-gpus)",
        fault);
  }
  if (backend == "auto") {
    log_warning("{}, and NCCL needs one for each: using MPI, which is slower", fault);
  } else if (backend == "nccl" && !nccl_tells_ranks_apart(host, choice.gpu)) {
    throw InputError("{}, and NCCL needs one for each: start fewer ranks, or choose backend mpi",
                     fault);
  }
  return backend == "nccl";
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
  if (uses_gpus(host_, options)) {
    const GpuChoice choice = choose_gpu(host_);
    const Gpu& gpu = choice.gpu;
    select_gpu(choice.index);
    placement_.device = at::Device(at::kCUDA, static_cast<at::DeviceIndex>(choice.index));
    watch_gpu(placement_.device);
    placement_.groups_attention = options.group_attention;
    // A weight's gradient sums over all nodes, which cuBLAS splits into parts.
    at::globalContext().setAllowBF16ReductionCuBLAS(false);
    ranks_on_device_ = choice.ranks_on_it;
    device_name_ = gpu.name;
    has_bf16 = gpu.has_bf16;
    if (options.precision == "bf16" && !has_bf16) {
      throw InputError("the {} has no bf16: choose precision fp32 or auto", gpu.name);
    }
    if (uses_nccl(host_, choice, options)) {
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

int64_t Runtime::free_device_bytes() const {
  if (placement_.device.is_cpu()) return 0;
  return std::ranges::min(all_gather(host_, free_gpu_bytes() / ranks_on_device_));
}

template <class Collective>
void Runtime::communicate(const at::Tensor& tensor, int root, Collective collective) const {
  TORCH_CHECK(tensor.is_contiguous(), "collectives need contiguous tensors");
  if (tensor.is_cpu()) {
    collective(host_, tensor.data_ptr());
  } else if (nccl_) {
    collective(*nccl_, tensor.data_ptr());
  } else if (size() > 1) {
    // Few MPI builds can read device memory.
    const at::Tensor staged =
        at::empty(tensor.sizes(), tensor.options().device(at::kCPU).pinned_memory(true));
    if (root == kEveryRank || root == rank()) staged.copy_(tensor);
    collective(host_, staged.data_ptr());
    if (root != rank()) tensor.copy_(staged, /*non_blocking=*/true);
  }
}

void Runtime::all_reduce(const at::Tensor& tensor) const {
  communicate(tensor, kEveryRank, [&](Communicator& ranks, void* data) {
    ranks.all_reduce(data, tensor.numel(), element_of(tensor));
  });
}

void Runtime::broadcast(const at::Tensor& tensor, int root) const {
  communicate(tensor, root, [&](Communicator& ranks, void* data) {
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
