#include "models/kernels/linear.h"

#include <ATen/ATen.h>

#include <optional>

#include "models/kernels/cpu_launch.h"
#include "models/kernels/cpu_steps.h"

namespace magnet {
namespace {

// MKL takes a generic path on AMD processors, and oneDNN compiles a kernel for each new number of
// rows, which in packed batches is every call.
struct CpuLinear : torch::autograd::Function<CpuLinear> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& optional_bias, bool relu) {
    const at::Tensor bias = optional_bias.value_or(at::Tensor());
    at::Tensor y = cpu_linear(x, weight, bias, relu);
    context->save_for_backward({x, weight, bias, relu ? y : at::Tensor()});
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    at::Tensor d_y = gradients[0].contiguous();
    if (saved[3].defined()) d_y = cpu_spread({}, {}, d_y, /*gate=*/saved[3]);
    variable_list results = cpu_linear_backward(saved[0], saved[1], saved[2], d_y);
    results.emplace_back();
    return results;
  }
};

}  // namespace

at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  Activation activation) {
  const bool relu = activation == Activation::relu;
  if (x.is_cpu()) {
    return CpuLinear::apply(x.contiguous(), weight,
                            bias.defined() ? std::optional(bias) : std::nullopt, relu);
  }
  const at::ScalarType type = x.scalar_type();
  const at::Tensor y = at::linear(x, weight.to(type), bias.defined() ? bias.to(type) : bias);
  return relu ? y.relu_() : y;
}

}  // namespace magnet
