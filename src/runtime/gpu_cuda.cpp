#include <ATen/Context.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>
#include <fmt/format.h>

#include "base/hash.h"
#include "dist/nccl_communicator.h"
#include "runtime/gpu.h"

namespace magnet {
namespace {

constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

auto allocator_statistics() {
  at::globalContext().lazyInitDevice(at::kCUDA);  // or the allocator has none yet
  return c10::cuda::CUDACachingAllocator::getDeviceStats(c10::cuda::current_device());
}

}  // namespace

bool built_with_cuda() {
  return true;
}

int visible_gpus() {
  return c10::cuda::device_count();
}

Gpu describe_gpu(int index) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  constexpr int kAmpere = 8;
  return {.name = properties.name,
          .identity = hash_bytes({properties.uuid.bytes, sizeof properties.uuid.bytes}),
          .has_bf16 = properties.major >= kAmpere,
          .bus_id = fmt::format("{:08X}:{:02X}:{:02X}.0", properties.pciDomainID,
                                properties.pciBusID, properties.pciDeviceID)};
}

void select_gpu(int index) {
  c10::cuda::set_device(static_cast<c10::DeviceIndex>(index));
}

int64_t free_gpu_bytes() {
  const auto cache = allocator_statistics();
  size_t free = 0, total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return static_cast<int64_t>(free) + cache.reserved_bytes[kAllPools].current -
         cache.active_bytes[kAllPools].current;
}

int64_t peak_gpu_bytes() {
  return allocator_statistics().allocated_bytes[kAllPools].peak;
}

void forbid_waiting_for_gpu(bool forbidden) {
  using c10::cuda::SyncDebugMode;
  c10::cuda::warning_state().set_sync_debug_mode(forbidden ? SyncDebugMode::L_ERROR
                                                           : SyncDebugMode::L_DISABLED);
}

std::unique_ptr<Communicator> connect_nccl(Communicator& host, double timeout_seconds) {
  return std::make_unique<NcclCommunicator>(
      host, [] { return c10::cuda::getCurrentCUDAStream().stream(); }, timeout_seconds);
}

}  // namespace magnet
