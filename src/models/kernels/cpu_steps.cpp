#include "models/kernels/cpu_steps.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {

at::Tensor cpu_linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                      bool relu) {
  TORCH_CHECK(x.dim() == 2 && x.size(1) == weight.size(1) && weight.is_contiguous() &&
              weight.dtype() == real_options(x).dtype());
  const int64_t out = weight.size(0);
  at::Tensor y = at::empty({x.size(0), out}, x.options());
  share_rows(x.size(0), [&](int64_t first, int64_t count) {
    kernels_for(x).linear({.rows = count,
                           .in = x.size(1),
                           .out = out,
                           .y_stride = out,
                           .x = address(x, first),
                           .weight = address(weight),
                           .bias = address(bias),
                           .relu = relu,
                           .y = address(y, first)});
  });
  return y;
}

variable_list cpu_linear_backward(const at::Tensor& x, const at::Tensor& weight,
                                  const at::Tensor& bias, const at::Tensor& d_y) {
  const int64_t out = weight.size(0);
  const at::Tensor d_x = at::empty_like(x);
  share_rows(x.size(0), [&](int64_t first, int64_t count) {
    kernels_for(x).linear_input_gradient({.rows = count,
                                          .in = x.size(1),
                                          .out = out,
                                          .y_stride = out,
                                          .weight = address(weight),
                                          .d_y = address(d_y, first),
                                          .d_x = address(d_x, first)});
  });
  const bool is_frozen = !weight.requires_grad() && !(bias.defined() && bias.requires_grad());
  if (is_frozen) return {d_x, {}, {}};
  const GradientSink d_weight(weight), d_bias(bias);
  share_rows(out, [&](int64_t first, int64_t count) {
    kernels_for(x).linear_weight_gradient({.rows = x.size(0),
                                           .in = x.size(1),
                                           .out = count,
                                           .y_stride = out,
                                           .x = address(x),
                                           .d_y = address(d_y, 0, first),
                                           .d_weight = address(d_weight.buffer, first),
                                           .d_bias = address(d_bias.buffer, first)});
  });
  return {d_x, d_weight.for_autograd, d_bias.for_autograd};
}

at::Tensor cpu_spread(const SparseMatrix& matrix, const at::Tensor& from, const at::Tensor& plus,
                      const at::Tensor& gate) {
  const bool multiplies = from.defined();
  at::Tensor out = at::empty_like(multiplies ? from : plus);
  TORCH_CHECK(!multiplies || (matrix.weights.dtype() == from.dtype() &&
                              matrix.offsets.numel() == from.size(0) + 1));
  share_rows(out.size(0), [&](int64_t first, int64_t count) {
    kernels_for(out).spread(
        {.rows = count,
         .width = out.size(1),
         .offsets = multiplies ? matrix.offsets.const_data_ptr<int32_t>() + first : nullptr,
         .columns = static_cast<const int32_t*>(address(matrix.columns)),
         .weights = address(matrix.weights),
         .from = address(from),
         .plus = address(plus, first),
         .gate = address(gate, first),
         .out = address(out, first)});
  });
  return out;
}

at::Tensor cpu_blend(const at::Tensor& plus, const at::Tensor& x, double scale,
                     const at::Tensor& tape, const at::Tensor& places) {
  at::Tensor out = at::empty_like(x);
  share_rows(out.size(0), [&](int64_t first, int64_t count) {
    kernels_for(out).blend({.rows = count,
                            .width = out.size(1),
                            .plus = address(plus, first),
                            .x = address(x, first),
                            .scale = scale,
                            .tape = address(tape),
                            .places = static_cast<const int32_t*>(address(places, first)),
                            .out = address(out, first)});
  });
  return out;
}

}  // namespace magnet
