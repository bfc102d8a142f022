#include <vector>

#include "models/kernels/cpu/attention_head.h"

namespace magnet {

constinit const AttentionKernel kPortableAttention = attention_kernel("portable");

std::span<const AttentionKernel* const> supported_attention_kernels() {
  static const auto supported = [] {
    std::vector<const AttentionKernel*> kernels;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
      kernels.push_back(&kAvx512Attention);
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      kernels.push_back(&kAvx2Attention);
    }
#endif
    kernels.push_back(&kPortableAttention);
    return kernels;
  }();
  return supported;
}

}  // namespace magnet
