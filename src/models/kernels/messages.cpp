#include "models/kernels/messages.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

// Of the ends, the types' part and the edges.
MessageTask message_task(const variable_list& inputs, int64_t first, int64_t rows) {
  return {.first = first,
          .rows = rows,
          .width = inputs[1].size(1),
          .offsets = inputs[2].const_data_ptr<int32_t>(),
          .sources = inputs[3].const_data_ptr<int32_t>(),
          .types = inputs[4].const_data_ptr<int32_t>(),
          .ends = address(inputs[0]),
          .by_type = address(inputs[1])};
}

struct CpuMessages : torch::autograd::Function<CpuMessages> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& ends,
                            const at::Tensor& by_type, const EdgeBatch& edges,
                            const Segments& graphs) {
    const variable_list inputs = {ends, by_type, edges.offsets, edges.sources, edges.types};
    at::Tensor out = at::empty({ends.size(0), by_type.size(1)}, ends.options());
    share_rows(out.size(0), [&](int64_t first, int64_t count) {
      MessageTask task = message_task(inputs, first, count);
      task.out = address(out);
      kernels_for(out).messages(task);
    });
    context->save_for_backward(inputs);
    Kept<std::vector<int32_t>>::save(context, graphs.offsets);
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list inputs = context->get_saved_variables();
    const std::vector<int32_t>& bounds = Kept<std::vector<int32_t>>::load(context);
    const int64_t graphs = std::ssize(bounds) - 1;
    const at::Tensor d_out = gradients[0].contiguous();
    const at::Tensor d_ends = at::zeros(inputs[0].sizes(), real_options(d_out));
    const at::Tensor d_by_type =
        at::zeros({graphs, inputs[1].size(0), inputs[1].size(1)}, real_options(d_out));
    run_tasks(graphs, [&](int64_t graph) {
      MessageTask task = message_task(inputs, bounds[graph], bounds[graph + 1] - bounds[graph]);
      task.d_out = address(d_out);
      task.d_ends = address(d_ends);
      task.d_by_type = address(d_by_type, graph);
      kernels_for(d_out).messages_backward(task);
    });
    return {d_ends.to(d_out.scalar_type()), d_by_type.sum(0), {}, {}};
  }
};

}  // namespace

at::Tensor gather_messages(const at::Tensor& ends, const at::Tensor& by_type,
                           const EdgeBatch& edges) {
  // Given the size of its result, repeat_interleave need not wait for the device.
  const at::Tensor targets =
      at::repeat_interleave(edges.offsets.diff(), std::optional(edges.sources.size(0)));
  const auto halves = ends.to(by_type.scalar_type()).chunk(2, 1);
  const at::Tensor messages = halves[0].index_select(0, targets) +
                              halves[1].index_select(0, edges.sources) +
                              at::embedding(by_type, edges.types);
  return at::zeros_like(halves[0], at::MemoryFormat::Contiguous)
      .index_add(0, targets, messages.relu())
      .to(ends.scalar_type());
}

at::Tensor sum_messages(const at::Tensor& ends, const at::Tensor& by_type, const EdgeBatch& edges,
                        const Segments& graphs) {
  if (!ends.is_cpu()) return gather_messages(ends, by_type, edges);
  TORCH_CHECK(ends.size(1) == 2 * by_type.size(1) && by_type.dtype() == real_options(ends).dtype());
  TORCH_CHECK(edges.offsets.size(0) == ends.size(0) + 1 && graphs.offsets.back() == ends.size(0));
  return CpuMessages::apply(ends.contiguous(), by_type.contiguous(), edges, graphs);
}

}  // namespace magnet
