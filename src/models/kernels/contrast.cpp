#include "models/kernels/contrast.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

// `task` has all but its sides. The first half of the graphs faces the second.
void contrast_each_pair(const ContrastTask& task, const std::vector<int32_t>& offsets,
                        void (*kernel)(const ContrastTask&)) {
  const int64_t pairs = std::ssize(offsets) / 2;
  run_tasks(pairs, [&](int64_t pair) {
    ContrastTask one = task;
    for (const int64_t side : {0, 1}) {
      const int64_t graph = side * pairs + pair;
      one.sides[side] = {offsets[graph], offsets[graph + 1] - offsets[graph]};
    }
    kernel(one);
  });
}

// Of the states, their units, the means and the logarithms of the softmax's sums.
ContrastTask contrast_task(const variable_list& kept, double scale) {
  return {.sides = {},
          .width = kept[0].size(1),
          .scale = scale,
          .states = address(kept[0]),
          .units = address(kept[1]),
          .means = address(kept[2]),
          .log_sums = address(kept[3])};
}

struct CpuContrast : torch::autograd::Function<CpuContrast> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& messages,
                            const at::Tensor& states, const Segments& graphs, double scale) {
    const variable_list kept = {states, at::empty_like(states), at::empty_like(states),
                                at::empty({states.size(0)}, real_options(states))};
    at::Tensor out = at::empty({states.size(0), 2 * states.size(1)}, states.options());
    ContrastTask task = contrast_task(kept, scale);
    task.messages = address(messages);
    task.out = address(out);
    contrast_each_pair(task, graphs.offsets, kernels_for(out).contrast);
    context->save_for_backward(kept);
    context->saved_data["scale"] = scale;
    Kept<std::vector<int32_t>>::save(context, graphs.offsets);
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list kept = context->get_saved_variables();
    const at::Tensor d_out = gradients[0].contiguous();
    const at::Tensor d_messages = at::empty_like(kept[0]), d_states = at::empty_like(kept[0]);
    const at::Tensor d_units = at::empty_like(kept[0]), d_means = at::empty_like(kept[0]);
    ContrastTask task = contrast_task(kept, context->saved_data["scale"].toDouble());
    task.d_out = address(d_out);
    task.d_messages = address(d_messages);
    task.d_states = address(d_states);
    task.d_units = address(d_units);
    task.d_means = address(d_means);
    contrast_each_pair(task, Kept<std::vector<int32_t>>::load(context),
                       kernels_for(d_out).contrast_backward);
    return {d_messages, d_states, {}, {}};
  }
};

}  // namespace

at::Tensor unit_rows(const at::Tensor& states) {
  return states * ((states * states).sum(1, true) + ContrastTask::kLeastSquaredLength).rsqrt();
}

at::Tensor composed_contrast(const at::Tensor& messages, const at::Tensor& states,
                             const PairBatch& batch, double scale) {
  const AttentionPlan& plan = batch.attention;
  const at::Tensor rows = states.unsqueeze(1);
  const at::Tensor unit = unit_rows(states).unsqueeze(1);
  const at::Tensor means =
      plan.restore(plan.attend(plan.queries(unit), plan.keys(unit), plan.keys(rows), scale));
  return at::cat({messages, states - means.squeeze(1)}, 1);
}

at::Tensor beside_contrast(const at::Tensor& messages, const at::Tensor& states,
                           const PairBatch& batch, double scale) {
  if (!states.is_cpu()) return composed_contrast(messages, states, batch, scale);
  TORCH_CHECK(messages.sizes() == states.sizes() && messages.dtype() == states.dtype());
  TORCH_CHECK(batch.graphs.count() % 2 == 0 && batch.graphs.offsets.back() == states.size(0));
  return CpuContrast::apply(messages.contiguous(), states.contiguous(), batch.graphs, scale);
}

}  // namespace magnet
