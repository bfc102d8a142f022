#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "models/kernels/cpu/attention_kernel.h"

namespace magnet {

// Consecutive runs of rows, none empty.
struct Segments {
  std::vector<int32_t> offsets;  // [segments + 1]
  at::Tensor device_offsets;     // the same, where the rows are
  int64_t longest = 0;

  int64_t count() const { return static_cast<int64_t>(offsets.size()) - 1; }
};

// One variable-length call of ATen's kernels, unless the batch is past their limits.
at::Tensor cuda_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                          const Segments& queries, const Segments& keys, double scale);

// ATen has no packed attention on the CPU, and its kernel for one sequence is slow on AMD
// processors.
at::Tensor cpu_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                         const Segments& queries, const Segments& keys, double scale,
                         const AttentionKernel& kernel = *supported_attention_kernels().front());

// softmax(scale * Q Kᵀ) V, where the i-th segment of the queries sees the i-th of the keys alone.
// Q is [query rows, heads, size]; K and V are [key rows, heads, size].
inline at::Tensor segment_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                                    const Segments& queries, const Segments& keys, double scale) {
  return q.is_cuda() ? cuda_attention(q, k, v, queries, keys, scale)
                     : cpu_attention(q, k, v, queries, keys, scale);
}

}  // namespace magnet
