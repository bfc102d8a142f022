#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <limits>

#include "models/kernels/attention.h"

namespace magnet {
namespace {

// Segments [first, last), counted from their own first row.
Segments part_of(const Segments& whole, int64_t first, int64_t last) {
  const int32_t start = whole.offsets[first];
  Segments part{{0}, whole.device_offsets.slice(0, first, last + 1) - start};
  for (int64_t i = first; i < last; ++i) part.offsets.push_back(whole.offsets[i + 1] - start);
  return part;
}

bool is_too_large(const at::Tensor& q, const Segments& queries, bool flash) {
  // Segments are one dimension of the kernels' grids.
  constexpr int64_t kMostSegments = 65535;
  const int64_t count = queries.count();
  if (count > kMostSegments) return true;
  if (count == 1 || !at::GradMode::is_enabled()) return false;

  // Both backward passes sum the queries' gradients in a buffer of whole tiles.
  const auto tiled = [](int64_t size) { return (size + 63) / 64 * 64; };
  const int64_t row_values = q.size(1) * tiled(q.size(2));
  // FlashAttention's has 128 spare rows for each segment, and before version 2.8.3 its offsets
  // into it are ints.
  if (flash) return (q.size(0) + 128 * count) * row_values > std::numeric_limits<int32_t>::max();
  // The other's has room as if every segment had the most queries.
  constexpr int64_t kMostWorkspaceValues = int64_t{1} << 29;
  return count * tiled(queries.longest()) * row_values > kMostWorkspaceValues;
}

at::Tensor attend_in_halves(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                            const Segments& queries, const Segments& keys, double scale) {
  const int64_t count = queries.count();
  const int64_t half = count / 2;
  const auto halves = [&](const at::Tensor& rows, const Segments& segments) {
    return rows.split_with_sizes({segments.offsets[half], rows.size(0) - segments.offsets[half]});
  };
  const auto qs = halves(q, queries), ks = halves(k, keys), vs = halves(v, keys);
  return at::cat({cuda_attention(qs[0], ks[0], vs[0], part_of(queries, 0, half),
                                 part_of(keys, 0, half), scale),
                  cuda_attention(qs[1], ks[1], vs[1], part_of(queries, half, count),
                                 part_of(keys, half, count), scale)});
}

}  // namespace

at::Tensor cuda_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                          const Segments& queries, const Segments& keys, double scale) {
  constexpr int64_t kSizeMultiple = 8;
  constexpr int64_t kLargestFlashSize = 256;
  const int64_t size = q.size(2);
  if (size % kSizeMultiple != 0) {
    // Zero columns change no score, and add only zero columns to the result.
    const auto padded = [&](const at::Tensor& rows) {
      return at::constant_pad_nd(rows, {0, kSizeMultiple - size % kSizeMultiple});
    };
    return cuda_attention(padded(q), padded(k), padded(v), queries, keys, scale).narrow(2, 0, size);
  }
  const bool flash = q.scalar_type() == at::kBFloat16 && size <= kLargestFlashSize;
  if (is_too_large(q, queries, flash)) return attend_in_halves(q, k, v, queries, keys, scale);
  if (flash) {
    return std::get<0>(at::_flash_attention_forward(q, k, v, queries.device_offsets,
                                                    keys.device_offsets, queries.longest(),
                                                    keys.longest(), 0.0, false, false, scale));
  }
  return std::get<0>(at::_efficient_attention_forward(
                         q.unsqueeze(0), k.unsqueeze(0), v.unsqueeze(0), {}, queries.device_offsets,
                         keys.device_offsets, queries.longest(), keys.longest(), 0.0,
                         /*custom_mask_type=*/0, at::GradMode::is_enabled(), scale))
      .squeeze(0);
}

}  // namespace magnet
