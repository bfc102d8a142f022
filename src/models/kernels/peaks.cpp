#include "models/kernels/peaks.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>

#include "models/kernels/cpu_launch.h"
#include "models/kernels/linear.h"

namespace magnet {
namespace {

struct CpuPeaks : torch::autograd::Function<CpuPeaks> {
  using Bounds = std::vector<int32_t>;

  // Gives each thread a run of sets, with about as many rows as the others'.
  static void share_sets(const Bounds& offsets, c10::function_ref<void(int64_t, int64_t)> task) {
    const int64_t parts = at::get_num_threads();
    const auto bound = [&](int64_t part) {
      return std::ranges::lower_bound(offsets, offsets.back() * part / parts) - offsets.begin();
    };
    run_tasks(parts, [&](int64_t part) {
      if (bound(part) < bound(part + 1)) task(bound(part), bound(part + 1) - bound(part));
    });
  }

  static PeakTask task_of(const variable_list& operands, const Bounds& offsets, int64_t first,
                          int64_t sets) {
    return {.sets = sets,
            .in = operands[1].size(1),
            .out = operands[1].size(0),
            .offsets = offsets.data() + first,
            .x = address(operands[0]),
            .weight = address(operands[1]),
            .places = address(operands[2], first),
            .columns = operands[1].size(0)};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const Bounds& offsets) {
    at::Tensor peaks = at::empty({std::ssize(offsets) - 1, weight.size(0)}, weight.options());
    const variable_list operands = {x, weight, at::empty_like(peaks)};
    share_sets(offsets, [&](int64_t first, int64_t sets) {
      PeakTask task = task_of(operands, offsets, first, sets);
      task.peaks = address(peaks, first);
      kernels_for(x).peaks(task);
    });
    context->save_for_backward(operands);
    Kept<Bounds>::save(context, offsets);
    return peaks;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list operands = context->get_saved_variables();
    const Bounds& offsets = Kept<Bounds>::load(context);
    const at::Tensor &x = operands[0], &weight = operands[1];
    const at::Tensor d_peaks = gradients[0].contiguous();
    const at::Tensor d_x = at::zeros(x.sizes(), real_options(x));
    share_sets(offsets, [&](int64_t first, int64_t sets) {
      PeakTask task = task_of(operands, offsets, first, sets);
      task.d_peaks = address(d_peaks, first);
      task.d_x = address(d_x);
      kernels_for(x).peaks_backward(task);
    });
    const GradientSink d_weight(weight);
    share_rows(weight.size(0), [&](int64_t first, int64_t count) {
      PeakTask task = task_of(operands, offsets, 0, d_peaks.size(0));
      task.first = first;
      task.columns = count;
      task.d_peaks = address(d_peaks);
      task.d_weight = address(d_weight.buffer);
      kernels_for(x).peaks_backward(task);
    });
    return {d_x.to(x.scalar_type()), d_weight.for_autograd, {}};
  }
};

// Of each set and column, a row that holds the largest value.
at::Tensor rows_of_peaks(const at::Tensor& values, const Segments& sets) {
  // Bounds the memory of the masks and indices.
  constexpr int64_t kColumnsAtOnce = 128;
  const int64_t rows = values.size(0);
  const at::Tensor set_of_row =
      at::repeat_interleave(sets.device_offsets.diff(), std::optional(rows)).to(at::kLong);
  const at::Tensor numbers = at::arange(rows, sets.device_offsets.options()).unsqueeze(1);
  std::vector<at::Tensor> found;
  for (const at::Tensor& part : values.split(kColumnsAtOnce, 1)) {
    const at::Tensor index = set_of_row.unsqueeze(1).expand_as(part);
    const auto largest = [&](const at::Tensor& of) {
      return at::zeros({sets.count(), of.size(1)}, of.options())
          .scatter_reduce_(0, index, of, "amax", /*include_self=*/false);
    };
    const at::Tensor is_lower = part < largest(part).index_select(0, set_of_row);
    found.push_back(largest(numbers.expand_as(part).masked_fill(is_lower, 0)));
  }
  return at::cat(found, 1).to(at::kLong);
}

}  // namespace

at::Tensor linear_peaks(const at::Tensor& nodes, const at::Tensor& weight, const at::Tensor& bias,
                        const Segments& sets) {
  TORCH_CHECK(nodes.size(0) == sets.offsets.back() && nodes.size(1) == weight.size(1));
  TORCH_CHECK(weight.is_contiguous() && weight.dtype() == real_options(nodes).dtype());
  if (nodes.is_cpu()) return CpuPeaks::apply(nodes.contiguous(), weight, sets.offsets) + bias;
  // The bias centres the peaks, so it is added before they are rounded.
  const at::Tensor values = linear(nodes, weight, bias, Activation::none);
  return values.gather(0, rows_of_peaks(values.detach(), sets)).to(weight.scalar_type());
}

}  // namespace magnet
