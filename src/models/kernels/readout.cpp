#include "models/kernels/readout.h"

#include <ATen/ATen.h>

#include "models/kernels/attention.h"
#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

using Offsets = std::vector<int32_t>;

// Of the nodes, the queries, the weights and the result.
ReadoutTask readout_task(const variable_list& operands, const Offsets& offsets, int64_t set) {
  return {.rows = offsets[set + 1] - offsets[set],
          .width = operands[0].size(1),
          .nodes = address(operands[0], offsets[set]),
          .query = address(operands[1], set),
          .weights = address(operands[2], offsets[set]),
          .read = address(operands[3], set)};
}

struct CpuReadout : torch::autograd::Function<CpuReadout> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& nodes,
                            const at::Tensor& queries, const Offsets& offsets) {
    const variable_list operands = {nodes, queries, at::empty({nodes.size(0)}, queries.options()),
                                    at::empty_like(queries)};
    run_tasks(queries.size(0), [&](int64_t set) {
      kernels_for(nodes).readout(readout_task(operands, offsets, set));
    });
    context->save_for_backward(operands);
    Kept<Offsets>::save(context, offsets);
    return operands[3];
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list operands = context->get_saved_variables();
    const Offsets& offsets = Kept<Offsets>::load(context);
    const at::Tensor d_read = gradients[0].contiguous();
    const at::Tensor d_nodes = at::empty_like(operands[0]);
    const at::Tensor d_queries = at::empty_like(operands[1]);
    run_tasks(d_read.size(0), [&](int64_t set) {
      ReadoutTask task = readout_task(operands, offsets, set);
      task.d_read = address(d_read, set);
      task.d_query = address(d_queries, set);
      task.d_nodes = address(d_nodes, offsets[set]);
      kernels_for(d_nodes).readout_backward(task);
    });
    return {d_nodes, d_queries, {}};
  }
};

}  // namespace

at::Tensor readout(const at::Tensor& nodes, const at::Tensor& queries, const Segments& sets,
                   const Segments& single_rows) {
  TORCH_CHECK(queries.dtype() == real_options(nodes).dtype() && queries.size(1) == nodes.size(1));
  TORCH_CHECK(queries.size(0) == sets.count() && nodes.size(0) == sets.offsets.back());
  if (nodes.is_cpu())
    return CpuReadout::apply(nodes.contiguous(), queries.contiguous(), sets.offsets);
  // In the queries' precision, as on a CPU: a softmax is as wrong as its logits are.
  const at::Tensor keys = nodes.to(queries.scalar_type()).unsqueeze(1);
  return cuda_attention(queries.unsqueeze(1), keys, keys, single_rows, sets, 1).squeeze(1);
}

at::Tensor sum_sets(const at::Tensor& nodes, const Segments& sets, const Segments& single_rows) {
  const at::Tensor zeros = at::zeros({sets.count(), nodes.size(1)}, real_options(nodes));
  const at::Tensor sizes = sets.device_offsets.diff();
  // A readout with no query is the mean.
  if (nodes.is_cpu()) return readout(nodes, zeros, sets, single_rows) * sizes.unsqueeze(1);
  return zeros.index_add(0, at::repeat_interleave(sizes, std::optional(nodes.size(0))),
                         nodes.to(zeros.scalar_type()));
}

}  // namespace magnet
