#include "models/kernels/layer_norm.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

// ATen's CPU kernel sums the gradients of the weight and the bias over the rows in the type of the
// rows, whatever their own. In bf16 such a sum stops growing after a few hundred rows.
struct NarrowCpuLayerNorm : torch::autograd::Function<NarrowCpuLayerNorm> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias) {
    constexpr double kEpsilon = 1e-5;  // at::layer_norm's
    const auto [y, mean, scale] = at::native_layer_norm(x, weight.sizes(), weight, bias, kEpsilon);
    context->save_for_backward({x, mean, scale, weight, bias});
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor &x = saved[0], &weight = saved[3];
    const auto [d_x, d_weight, d_bias] = at::native_layer_norm_backward(
        gradients[0].to(at::kFloat), x.to(at::kFloat), weight.sizes(), saved[1], saved[2], weight,
        saved[4], {true, true, true});
    return {d_x.to(x.scalar_type()), d_weight, d_bias};
  }
};

}  // namespace

at::Tensor normalise_rows(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  const at::ScalarType type = x.scalar_type();
  if (x.is_cpu() && type == at::kBFloat16) return NarrowCpuLayerNorm::apply(x, weight, bias);
  // CUDA's kernel takes one type, and sums in fp32.
  return at::layer_norm(x, weight.sizes(), weight.to(type), bias.to(type));
}

}  // namespace magnet
