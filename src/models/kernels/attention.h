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

// Which graph of a batch each one attends to.
enum class Faces : uint8_t { itself, other_half };

// For scoring on a CPU: each of the `graphs` attends to its like in the other half. Their nodes are
// those `rows` (int64) of the operands, which ascend within a graph and are read where they lie.
at::Tensor attention_among(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                           const at::Tensor& rows, const Segments& graphs, double scale);

// Whether a backward pass will follow, and a graph is so long that lean_attention costs little.
bool suits_lean_attention(const at::Tensor& x, const Segments& graphs);

// Projects x by the `weights` of the queries, keys and values, and attends: [rows, heads * size].
// It projects a few heads at a time, and again in the backward pass. So it never holds all the
// projections or their gradients, which are most of a pass's memory. For CPUs only.
at::Tensor lean_attention(const at::Tensor& x, at::TensorList weights, int64_t heads,
                          const Segments& graphs, Faces faces, double scale);

// softmax(scale * Q Kᵀ) V, where the i-th segment of the queries sees the i-th of the keys alone.
// Q is [query rows, heads, size]; K and V are [key rows, heads, size]. The scale is positive.
inline at::Tensor segment_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                                    const Segments& queries, const Segments& keys, double scale) {
  return q.is_cuda() ? cuda_attention(q, k, v, queries, keys, scale)
                     : cpu_attention(q, k, v, queries, keys, scale);
}

}  // namespace magnet
