#include "models/kernels/cpu_launch.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/graph_task.h>

#include <algorithm>
#include <atomic>

namespace magnet {
namespace {

bool autograd_would_only_add(const at::Tensor& leaf) {
  // The engine lists what to run only when it is asked for some gradients and not for all.
  const auto* const chosen = torch::autograd::get_current_graph_task_exec_info();
  return chosen != nullptr && chosen->empty() && !at::GradMode::is_enabled() &&
         torch::autograd::impl::hooks(leaf).empty() &&
         !torch::autograd::impl::post_acc_grad_hooks(leaf);
}

}  // namespace

const TypedKernels& kernels_for(const at::Tensor& activations) {
  const CpuKernels& kernels = *chosen_cpu_kernels();
  if (activations.scalar_type() == at::kBFloat16) return kernels.bf16;
  if (activations.scalar_type() == at::kFloat) return kernels.fp32;
  TORCH_CHECK(activations.scalar_type() == at::kDouble);
  return kernels.fp64;
}

at::TensorOptions real_options(const at::Tensor& activations) {
  return activations.options().dtype(at::promote_types(activations.scalar_type(), at::kFloat));
}

void* address(const at::Tensor& tensor, int64_t row, int64_t column) {
  if (!tensor.defined()) return nullptr;
  const int64_t offset = row * tensor.stride(0) + (column == 0 ? 0 : column * tensor.stride(1));
  return static_cast<char*>(tensor.data_ptr()) + offset * tensor.element_size();
}

void run_tasks(int64_t count, c10::function_ref<void(int64_t)> task) {
  std::atomic<int64_t> next = 0;
  const auto work = [&](auto... /*loop*/) {
    for (int64_t i = next++; i < count; i = next++) task(i);
  };
  if (count == 1 || at::get_num_threads() == 1) return work();
  // at::parallel_for is inline, and runs on one thread unless its caller is compiled with
  // LibTorch's own OpenMP. A TensorIterator's loop is inside the library.
  at::Tensor threads = at::empty({at::get_num_threads()});
  at::TensorIterator::nullary_op(threads).for_each(at::TensorIterator::loop2d_t(work),
                                                   /*grain_size=*/1);
}

void share_rows(int64_t rows, c10::function_ref<void(int64_t first, int64_t count)> task) {
  // Threads then seldom write to one cache line.
  constexpr int64_t kMultiple = 16;
  const int64_t blocks = (rows + kMultiple - 1) / kMultiple;
  const int64_t parts = std::min<int64_t>(at::get_num_threads(), blocks);
  const auto bound = [&](int64_t part) {
    return std::min(rows, blocks * part / parts * kMultiple);
  };
  run_tasks(parts, [&](int64_t part) { task(bound(part), bound(part + 1) - bound(part)); });
}

GradientSink::GradientSink(const at::Tensor& input) {
  if (!input.defined()) return;
  if (input.is_leaf() && input.grad().defined() && input.grad().is_contiguous() &&
      autograd_would_only_add(input)) {
    buffer = input.grad();
  } else {
    buffer = for_autograd = at::zeros(input.sizes(), input.options());
  }
}

}  // namespace magnet
