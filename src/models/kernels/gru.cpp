#include "models/kernels/gru.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

// Of the input side, the hidden side, the state and the source rows.
GruTask gru_task(const variable_list& inputs, int64_t first, int64_t count) {
  return {.rows = count,
          .width = inputs[2].size(1),
          .sources = static_cast<const int64_t*>(address(inputs[3], first)),
          .input_side = address(inputs[0], first),
          .hidden_side = address(inputs[1]),
          .state = address(inputs[2])};
}

struct CpuGru : torch::autograd::Function<CpuGru> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input_side,
                            const at::Tensor& hidden_side, const at::Tensor& state,
                            const at::Tensor& rows, bool repeats) {
    const variable_list inputs = {input_side, hidden_side, state, rows};
    at::Tensor out = at::empty({input_side.size(0), state.size(1)}, state.options());
    share_rows(out.size(0), [&](int64_t first, int64_t count) {
      GruTask task = gru_task(inputs, first, count);
      task.out = address(out, first);
      kernels_for(out).gru(task);
    });
    context->save_for_backward(inputs);
    context->saved_data["repeats"] = repeats;
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list inputs = context->get_saved_variables();
    const at::Tensor d_out = gradients[0].contiguous();
    const at::Tensor d_input_side = at::empty_like(inputs[0]);
    const GradientSink d_hidden_side(inputs[1]), d_state(inputs[2]);
    const auto run = [&](int64_t first, int64_t count) {
      GruTask task = gru_task(inputs, first, count);
      task.d_out = address(d_out, first);
      task.d_input_side = address(d_input_side, first);
      task.d_hidden_side = address(d_hidden_side.buffer);
      task.d_state = address(d_state.buffer);
      kernels_for(d_out).gru_backward(task);
    };
    if (context->saved_data["repeats"].toBool()) {
      run(0, d_out.size(0));
    } else {
      share_rows(d_out.size(0), run);
    }
    return {d_input_side, d_hidden_side.for_autograd, d_state.for_autograd, {}, {}};
  }
};

}  // namespace

at::Tensor gru_gates(const at::Tensor& input_side, const at::Tensor& hidden_side,
                     const at::Tensor& state, const Sources* sources) {
  if (state.is_cuda()) {
    TORCH_CHECK(sources == nullptr);
    return std::get<0>(at::_thnn_fused_gru_cell(input_side, hidden_side, state));
  }
  const at::Tensor rows = sources == nullptr ? at::arange(state.size(0), at::kLong) : sources->rows;
  TORCH_CHECK(input_side.dtype() == state.dtype() && hidden_side.dtype() == state.dtype());
  TORCH_CHECK(input_side.size(0) == rows.size(0) && input_side.size(1) == 3 * state.size(1) &&
              hidden_side.size(0) == state.size(0) && hidden_side.size(1) == input_side.size(1));
  return CpuGru::apply(input_side.contiguous(), hidden_side.contiguous(), state.contiguous(), rows,
                       sources != nullptr && sources->repeat);
}

}  // namespace magnet
