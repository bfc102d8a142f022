#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

namespace magnet {

// Consecutive runs of rows, none empty.
struct Segments {
  std::vector<int32_t> offsets;  // [segments + 1]
  at::Tensor device_offsets;     // the same, where the rows are
  int64_t longest = 0;

  int64_t count() const { return static_cast<int64_t>(offsets.size()) - 1; }
};

// softmax(scale * Q Kᵀ) V, where the i-th segment of the queries sees the i-th of the keys alone.
// Q is [query rows, heads, size]; K and V are [key rows, heads, size]. On CUDA it is one call.
at::Tensor segment_attention(const at::Tensor& queries, const at::Tensor& keys,
                             const at::Tensor& values, const Segments& query_segments,
                             const Segments& key_segments, double scale);

}  // namespace magnet
