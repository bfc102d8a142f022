#include "models/kernels/attention.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

namespace magnet {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// One segment of [rows, heads, ...], as the [1, heads, rows, ...] that ATen's CPU kernel takes.
at::Tensor segment(const at::Tensor& rows, at::IntArrayRef offsets, size_t index) {
  at::DimVector sizes = {1, rows.size(1), offsets[index + 1] - offsets[index]};
  at::DimVector strides = {0, rows.stride(1), rows.stride(0)};
  if (rows.dim() == 3) {
    sizes.push_back(rows.size(2));
    strides.push_back(rows.stride(2));
  }
  return rows.as_strided(sizes, strides, rows.storage_offset() + offsets[index] * rows.stride(0));
}

// ATen has no packed attention on the CPU. Slicing under autograd would fill a gradient of the
// whole batch for every segment, so the loop over segments is one node of the graph.
struct CpuAttention : torch::autograd::Function<CpuAttention> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& q, const at::Tensor& k,
                            const at::Tensor& v, const std::vector<int64_t>& q_offsets,
                            const std::vector<int64_t>& k_offsets, double scale) {
    at::Tensor out = at::empty_like(q);
    const at::Tensor log_sums = at::empty({q.size(0), q.size(1)}, q.options());
    {
      const at::AutoDispatchBelowADInplaceOrView no_autograd;
      for (size_t i = 0; i + 1 < q_offsets.size(); ++i) {
        const auto [part, log_sum] = at::_scaled_dot_product_flash_attention_for_cpu(
            segment(q, q_offsets, i), segment(k, k_offsets, i), segment(v, k_offsets, i), 0.0,
            false, {}, scale);
        segment(out, q_offsets, i).copy_(part);
        segment(log_sums, q_offsets, i).copy_(log_sum);
      }
    }
    context->save_for_backward({q, k, v, out, log_sums});
    context->saved_data["q_offsets"] = q_offsets;
    context->saved_data["k_offsets"] = k_offsets;
    context->saved_data["scale"] = scale;
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor &q = saved[0], &k = saved[1], &v = saved[2], &out = saved[3];
    const at::Tensor& log_sums = saved[4];
    const auto q_offsets = context->saved_data["q_offsets"].toIntVector();
    const auto k_offsets = context->saved_data["k_offsets"].toIntVector();
    const double scale = context->saved_data["scale"].toDouble();

    const at::Tensor d_out = gradients[0].contiguous();
    const at::Tensor d_q = at::empty_like(q), d_k = at::empty_like(k), d_v = at::empty_like(v);
    const at::AutoDispatchBelowADInplaceOrView no_autograd;
    for (size_t i = 0; i + 1 < q_offsets.size(); ++i) {
      const auto [q_part, k_part, v_part] =
          at::_scaled_dot_product_flash_attention_for_cpu_backward(
              segment(d_out, q_offsets, i), segment(q, q_offsets, i), segment(k, k_offsets, i),
              segment(v, k_offsets, i), segment(out, q_offsets, i), segment(log_sums, q_offsets, i),
              0.0, false, {}, scale);
      segment(d_q, q_offsets, i).copy_(q_part);
      segment(d_k, k_offsets, i).copy_(k_part);
      segment(d_v, k_offsets, i).copy_(v_part);
    }
    return {d_q, d_k, d_v, {}, {}, {}};
  }
};

at::Tensor cpu_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                         const Segments& queries, const Segments& keys, double scale) {
  // The kernel is no faster in bf16, only less exact.
  const auto widened = [](const at::Tensor& rows) {
    return rows.to(at::promote_types(rows.scalar_type(), at::kFloat)).contiguous();
  };
  const auto offsets = [](const Segments& segments) {
    return std::vector<int64_t>(segments.offsets.begin(), segments.offsets.end());
  };
  return CpuAttention::apply(widened(q), widened(k), widened(v), offsets(queries), offsets(keys),
                             scale)
      .to(q.scalar_type());
}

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

// The kernel for fp32. Its backward pass needs room as if every segment were the longest, so a large
// batch with one huge graph is halved until that room is small.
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

}  // namespace

at::Tensor segment_attention(const at::Tensor& queries, const at::Tensor& keys,
                             const at::Tensor& values, const Segments& query_segments,
                             const Segments& key_segments, double scale) {
  return (queries.is_cuda() ? cuda_attention : cpu_attention)(queries, keys, values, query_segments,
                                                              key_segments, scale);
}

}  // namespace magnet
