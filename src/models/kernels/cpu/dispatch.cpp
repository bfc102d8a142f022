#include <sys/syscall.h>
#include <unistd.h>

#include <vector>

#include "models/kernels/cpu/kernels.h"

namespace magnet {
namespace {

#ifdef __x86_64__
// Linux lets a process use the tiles only once it has asked, and before 5.16 not at all.
bool may_use_amx() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  return __builtin_cpu_supports("amx-bf16") && __builtin_cpu_supports("avx512bf16") &&
         ::syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}
#endif

}  // namespace

void* thread_scratch(int64_t bytes) {
  struct alignas(64) Line {};
  thread_local std::vector<Line> lines;
  const size_t needed = bytes / sizeof(Line) + 1;
  if (lines.size() < needed) {
    lines = std::vector<Line>();
    lines.resize(needed);
  }
  return lines.data();
}

std::span<const CpuKernels* const> supported_cpu_kernels() {
  static const auto supported = [] {
    std::vector<const CpuKernels*> kernels;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      const TypedKernels &fp32 = kAvx512Kernels.fp32, &fp64 = kAvx512Kernels.fp64;
      static const CpuKernels with_amx{"amx", kAmxKernels, fp32, fp64};
      static const CpuKernels with_bf16{"avx512_bf16", kAvx512Bf16Kernels, fp32, fp64};
      if (may_use_amx()) kernels.push_back(&with_amx);
      if (__builtin_cpu_supports("avx512bf16")) kernels.push_back(&with_bf16);
      kernels.push_back(&kAvx512Kernels);
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      kernels.push_back(&kAvx2Kernels);
    }
#endif
    kernels.push_back(&kPortableKernels);
    return kernels;
  }();
  return supported;
}

const CpuKernels*& chosen_cpu_kernels() {
  static const CpuKernels* chosen = supported_cpu_kernels().front();
  return chosen;
}

}  // namespace magnet
