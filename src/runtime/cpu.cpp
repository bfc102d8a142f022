#include "runtime/cpu.h"

#include <malloc.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/hash.h"

namespace magnet {

bool cpu_has_bf16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16") != 0;
#else
  return false;
#endif
}

int cores_for_this_rank(Communicator& host) {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof cores, &cores);
  utsname machine{};
  ::uname(&machine);
  // Ranks that a launcher bound have cores of their own; unbound ones all see the same set.
  const auto place = static_cast<int64_t>(hash_bytes(
      {reinterpret_cast<const char*>(&cores), sizeof cores}, hash_bytes(machine.nodename)));
  const auto sharing = std::ranges::count(all_gather(host, place), place);
  return std::max(1, CPU_COUNT(&cores) / static_cast<int>(sharing));
}

void keep_freed_memory() {
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
}

void limit_kernel_caches() {
  // What the user has set stays.
  for (const char* cache : {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"}) {
    ::setenv(cache, "64", 0);
  }
}

}  // namespace magnet
