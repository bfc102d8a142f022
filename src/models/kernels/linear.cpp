#include "models/kernels/linear.h"

#include <ATen/ATen.h>

#include <optional>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

// MKL takes a generic path on AMD processors, and oneDNN compiles a kernel for each new number of
// rows, which in packed batches is every call.
struct CpuLinear : torch::autograd::Function<CpuLinear> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& optional_bias, bool relu) {
    const at::Tensor bias = optional_bias.value_or(at::Tensor());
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
    context->save_for_backward({x, weight, bias, relu ? y : at::Tensor()});
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor &x = saved[0], &weight = saved[1], &rectified = saved[3];
    const at::Tensor d_y =
        (rectified.defined() ? at::threshold_backward(gradients[0], rectified, 0) : gradients[0])
            .contiguous();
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
    const bool is_frozen =
        !weight.requires_grad() && !(saved[2].defined() && saved[2].requires_grad());
    if (is_frozen) return {d_x, {}, {}, {}};
    const GradientSink d_weight(weight), d_bias(saved[2]);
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
    return {d_x, d_weight.for_autograd, d_bias.for_autograd, {}};
  }
};

}  // namespace

at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  Activation activation) {
  const bool relu = activation == Activation::relu;
  if (x.is_cpu()) {
    TORCH_CHECK(x.dim() == 2 && x.size(1) == weight.size(1) && weight.is_contiguous() &&
                weight.dtype() == real_options(x).dtype());
    return CpuLinear::apply(x.contiguous(), weight,
                            bias.defined() ? std::optional(bias) : std::nullopt, relu);
  }
  const at::ScalarType type = x.scalar_type();
  const at::Tensor y = at::linear(x, weight.to(type), bias.defined() ? bias.to(type) : bias);
  return relu ? y.relu_() : y;
}

}  // namespace magnet
