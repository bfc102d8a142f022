#pragma once

#include "models/kernels/segments.h"

namespace magnet {

// One variable-length call of ATen's kernels, unless the batch is past their limits.
at::Tensor cuda_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                          const Segments& queries, const Segments& keys, double scale);

// ATen has no packed attention on the CPU. With `sources`, the segments give only their lengths and
// their places in the result, and the operands are read where the sources say.
at::Tensor cpu_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                         const Segments& queries, const Segments& keys, double scale,
                         const Sources* sources = nullptr);

// softmax(scale * Q Kᵀ) V, where the i-th segment of the queries sees the i-th of the keys alone.
// Q is [query rows, heads, size]; K and V are [key rows, heads, size]. The scale is positive.
inline at::Tensor segment_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                                    const Segments& queries, const Segments& keys, double scale) {
  return q.is_cuda() ? cuda_attention(q, k, v, queries, keys, scale)
                     : cpu_attention(q, k, v, queries, keys, scale);
}

}  // namespace magnet
