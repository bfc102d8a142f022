#include "runtime/gpu_choice.h"

#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>

namespace magnet {

std::vector<int> deal_gpus(const std::vector<std::vector<uint64_t>>& seen) {
  // Those with least choice go first.
  std::vector<size_t> order(seen.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t rank) { return seen[rank].size(); });
  std::map<uint64_t, int> takers;
  std::vector<int> indices(seen.size(), -1);
  for (const size_t rank : order) {
    if (seen[rank].empty()) continue;
    const auto idlest =
        std::ranges::min_element(seen[rank], {}, [&](uint64_t gpu) { return takers[gpu]; });
    ++takers[*idlest];
    indices[rank] = static_cast<int>(idlest - seen[rank].begin());
  }
  return indices;
}

GpuChoice choose_gpu(Communicator& host) {
  const std::vector<int64_t> counts = all_gather(host, visible_gpus());
  std::vector<Gpu> own(visible_gpus());
  for (int index = 0; index < std::ssize(own); ++index) own[index] = describe_gpu(index);
  std::vector<std::vector<uint64_t>> seen(host.size());
  for (int64_t index = 0; index < std::ranges::max(counts); ++index) {
    const std::vector<int64_t> identities =
        all_gather(host, index < std::ssize(own) ? static_cast<int64_t>(own[index].identity) : 0);
    for (int rank = 0; rank < host.size(); ++rank) {
      if (index < counts[rank]) seen[rank].push_back(identities[rank]);
    }
  }
  if (own.empty()) return {};
  // A program that has magnet as a library may have chosen one.
  if (host.size() == 1) {
    const c10::DeviceIndex current = c10::impl::VirtualGuardImpl(c10::kCUDA).getDevice().index();
    return {current, own[current], 1, 1};
  }

  const std::vector<int> indices = deal_gpus(seen);
  std::map<uint64_t, int> takers;
  for (int rank = 0; rank < host.size(); ++rank) {
    if (indices[rank] >= 0) ++takers[seen[rank][indices[rank]]];
  }
  const int index = indices[host.rank()];
  return {index, own[index], takers[own[index].identity], static_cast<int>(takers.size())};
}

bool in_slurm_job() {
  return std::getenv("SLURM_JOB_ID") != nullptr;
}

}  // namespace magnet
