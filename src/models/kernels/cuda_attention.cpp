#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "models/kernels/attention.h"

namespace magnet {
namespace {

// Segments [first, last), counted from their own first row.
Segments part_of(const Segments& whole, int64_t first, int64_t last) {
  const int32_t start = whole.offsets[first];
  Segments part{{0}, whole.device_offsets.slice(0, first, last + 1) - start};
  for (int64_t i = first; i < last; ++i) {
    part.offsets.push_back(whole.offsets[i + 1] - start);
    part.longest = std::max<int64_t>(part.longest, whole.offsets[i + 1] - whole.offsets[i]);
  }
  return part;
}

// The kernel for fp32. Its backward pass needs room as if every segment were the longest, so a
// large batch with one huge graph is halved until that room is small.
at::Tensor efficient_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                               const Segments& queries, const Segments& keys, double scale) {
  constexpr int64_t kMostWorkspaceValues = int64_t{1} << 29;
  const int64_t count = queries.count();
  const int64_t workspace = count * std::max(queries.longest, keys.longest) * q.size(1) * q.size(2);
  if (q.requires_grad() && count > 1 && workspace > kMostWorkspaceValues) {
    const int64_t half = count / 2;
    const auto halves = [&](const at::Tensor& rows, const Segments& segments) {
      return rows.split_with_sizes({segments.offsets[half], rows.size(0) - segments.offsets[half]});
    };
    const auto qs = halves(q, queries), ks = halves(k, keys), vs = halves(v, keys);
    return at::cat({efficient_attention(qs[0], ks[0], vs[0], part_of(queries, 0, half),
                                        part_of(keys, 0, half), scale),
                    efficient_attention(qs[1], ks[1], vs[1], part_of(queries, half, count),
                                        part_of(keys, half, count), scale)});
  }
  return std::get<0>(at::_efficient_attention_forward(
                         q.unsqueeze(0), k.unsqueeze(0), v.unsqueeze(0), {}, queries.device_offsets,
                         keys.device_offsets, queries.longest, keys.longest, 0.0,
                         /*custom_mask_type=*/0, at::GradMode::is_enabled(), scale))
      .squeeze(0);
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
  if (q.scalar_type() == at::kBFloat16 && size <= kLargestFlashSize) {
    return std::get<0>(at::_flash_attention_forward(q, k, v, queries.device_offsets,
                                                    keys.device_offsets, queries.longest,
                                                    keys.longest, 0.0, false, false, scale));
  }
  return efficient_attention(q, k, v, queries, keys, scale);
}

}  // namespace magnet
