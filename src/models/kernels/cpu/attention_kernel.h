#pragma once

#include <cstdint>
#include <span>

namespace magnet {

// One head of one segment. Each pointer is at the head's first value, and rows are `stride` values
// apart. Only the backward pass uses the gradients.
struct HeadTask {
  int64_t queries = 0;
  int64_t keys = 0;
  int64_t size = 0;
  int64_t stride = 0;
  double scale = 1;
  const void* q = nullptr;
  const void* k = nullptr;
  const void* v = nullptr;
  void* out = nullptr;
  void* log_sums = nullptr;  // [queries] of fp32, or of fp64 for fp64 inputs
  const void* d_out = nullptr;
  void* d_q = nullptr;
  void* d_k = nullptr;
  void* d_v = nullptr;
};

// No kernel takes more queries at once, or pads a head to a larger multiple.
inline constexpr int64_t kAttentionBlock = 64;

// The values of log_sums' type that a kernel needs as working space, aligned to 64 bytes.
constexpr int64_t attention_scratch_size(int64_t keys, int64_t size) {
  const int64_t padded = size + kAttentionBlock;
  return (4 * padded + kAttentionBlock) * keys +
         (5 * padded + 2 * kAttentionBlock) * kAttentionBlock;
}

struct AttentionPasses {
  void (*forward)(const HeadTask& task, void* scratch);
  void (*backward)(const HeadTask& task, void* scratch);
};

// The same source, compiled for one instruction set.
struct AttentionKernel {
  const char* name;
  AttentionPasses bf16;
  AttentionPasses fp32;
  AttentionPasses fp64;
};

extern const AttentionKernel kAvx512Attention;
extern const AttentionKernel kAvx2Attention;
extern const AttentionKernel kPortableAttention;

// Those that this processor can run, fastest first.
std::span<const AttentionKernel* const> supported_attention_kernels();

}  // namespace magnet
