#include "models/kernels/layer_norm.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

// ATen's CPU kernel is slow on short rows. It also sums the gradients of the weight and the bias in
// the type of the rows, and in bf16 such a sum stops growing after a few hundred.
struct CpuLayerNorm : torch::autograd::Function<CpuLayerNorm> {
  // Of x, the weight, the bias and the moments.
  static NormTask task_of(const variable_list& operands, int64_t first, int64_t count) {
    return {.rows = count,
            .width = operands[0].size(1),
            .x = address(operands[0], first),
            .weight = address(operands[1]),
            .bias = address(operands[2]),
            .moments = address(operands[3], first)};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias) {
    const variable_list operands = {x, weight, bias, at::empty({x.size(0), 2}, weight.options())};
    at::Tensor y = at::empty_like(x);
    share_rows(x.size(0), [&](int64_t first, int64_t count) {
      NormTask task = task_of(operands, first, count);
      task.y = address(y, first);
      kernels_for(x).norm(task);
    });
    context->save_for_backward(operands);
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list operands = context->get_saved_variables();
    const at::Tensor d_y = gradients[0].contiguous(), d_x = at::empty_like(d_y);
    const int64_t rows = d_y.size(0), parts = at::get_num_threads();
    const at::Tensor sums = at::zeros({parts, 2, d_y.size(1)}, operands[1].options());
    run_tasks(parts, [&](int64_t part) {
      const int64_t first = rows * part / parts;
      NormTask task = task_of(operands, first, rows * (part + 1) / parts - first);
      task.d_y = address(d_y, first);
      task.d_x = address(d_x, first);
      task.d_weight = address(sums, part, 0);
      task.d_bias = address(sums, part, 1);
      kernels_for(d_y).norm_backward(task);
    });
    const at::Tensor total = parts == 1 ? sums[0] : sums.sum(0);
    return {d_x, total[0], total[1]};
  }
};

}  // namespace

at::Tensor normalise_rows(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  if (x.is_cpu()) {
    TORCH_CHECK(x.dim() == 2 && x.size(1) == weight.numel() && weight.sizes() == bias.sizes());
    TORCH_CHECK(weight.dtype() == real_options(x).dtype() && bias.dtype() == weight.dtype());
    return CpuLayerNorm::apply(x.contiguous(), weight.contiguous(), bias.contiguous());
  }
  // CUDA's kernel takes one type, and sums in fp32.
  const at::ScalarType type = x.scalar_type();
  return at::layer_norm(x, weight.sizes(), weight.to(type), bias.to(type));
}

}  // namespace magnet
