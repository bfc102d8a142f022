#include "models/kernels/convolutions.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"
#include "models/kernels/cpu_steps.h"
#include "models/kernels/linear.h"

namespace magnet {
namespace {

// As one function, the way back through a layer's sum, neighbours and ReLU is a single pass.
struct CpuConvolutions : torch::autograd::Function<CpuConvolutions> {
  static at::Tensor forward(AutogradContext* context, at::Tensor x, at::TensorList weights,
                            const SparseMatrix& adjacency, bool sums_layers) {
    variable_list kept;  // of each layer: its weight, its gathered input and its result
    at::Tensor sum;
    for (const at::Tensor& weight : weights) {
      const at::Tensor gathered = cpu_spread(adjacency, x);
      x = cpu_linear(gathered, weight, {}, /*relu=*/true);
      sum = sums_layers && sum.defined() ? cpu_blend(sum, x) : x;
      kept.insert(kept.end(), {weight, gathered, x});
    }
    context->save_for_backward(kept);
    Kept<std::pair<SparseMatrix, bool>>::save(context, {adjacency, sums_layers});
    return sum;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list kept = context->get_saved_variables();
    const auto& [adjacency, sums_layers] = Kept<std::pair<SparseMatrix, bool>>::load(context);
    const size_t layers = kept.size() / 3;
    variable_list results(1 + layers + 2);
    at::Tensor d_sum = gradients[0].contiguous(), d_gathered;
    for (size_t layer = layers; layer-- > 0;) {
      const at::Tensor d_y = cpu_spread(adjacency, d_gathered, d_sum, kept[3 * layer + 2]);
      const variable_list found =
          cpu_linear_backward(kept[3 * layer + 1], kept[3 * layer], {}, d_y);
      d_gathered = found[0];
      results[1 + layer] = found[1];
      if (!sums_layers) d_sum = at::Tensor();
    }
    results[0] = cpu_spread(adjacency, d_gathered);
    return results;
  }
};

}  // namespace

at::Tensor convolve(const at::Tensor& x, const SparseMatrix& adjacency,
                    const std::vector<at::Tensor>& weights, bool sums_layers) {
  if (x.is_cpu())
    return CpuConvolutions::apply(x.contiguous(), at::TensorList(weights), adjacency, sums_layers);
  at::Tensor states = x, sum;
  for (const at::Tensor& weight : weights) {
    states = linear(symmetric_product(adjacency, states), weight, {}, Activation::relu);
    sum = sums_layers && sum.defined() ? sum + states : states;
  }
  return sum;
}

}  // namespace magnet
