#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <torch/csrc/autograd/custom_function.h>

#include <atomic>

#include "models/kernels/attention.h"

namespace magnet {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// at::parallel_for is inline, and runs on one thread unless its caller is compiled with LibTorch's
// own OpenMP. A TensorIterator's loop is inside the library.
void on_every_thread(c10::function_ref<void()> work) {
  at::Tensor threads = at::empty({at::get_num_threads()});
  at::TensorIterator::nullary_op(threads).for_each(
      [&](char** /*data*/, const int64_t* /*strides*/, int64_t /*inner*/, int64_t /*outer*/) {
        work();
      },
      /*grain_size=*/1);
}

// What the backward pass needs besides tensors.
struct Plan : torch::CustomClassHolder {
  std::vector<int32_t> query_offsets;
  std::vector<int32_t> key_offsets;
  int64_t most_keys = 0;
  double scale = 1;
  AttentionPasses passes{};
};

struct Operands {
  at::Tensor q, k, v, out;
  at::Tensor log_sums;  // [heads, query rows]
  at::Tensor d_out = {}, d_q = {}, d_k = {}, d_v = {};

  HeadTask task(const Plan& plan, size_t segment, int64_t head) const {
    const int64_t query = plan.query_offsets[segment];
    const int64_t key = plan.key_offsets[segment];
    const auto at = [](const at::Tensor& tensor, int64_t i, int64_t j) -> void* {
      if (!tensor.defined()) return nullptr;
      return static_cast<char*>(tensor.data_ptr()) +
             (i * tensor.stride(0) + j * tensor.stride(1)) * tensor.element_size();
    };
    return {.queries = plan.query_offsets[segment + 1] - query,
            .keys = plan.key_offsets[segment + 1] - key,
            .size = q.size(2),
            .stride = q.size(1) * q.size(2),
            .scale = plan.scale,
            .q = at(q, query, head),
            .k = at(k, key, head),
            .v = at(v, key, head),
            .out = at(out, query, head),
            .log_sums = at(log_sums, head, query),
            .d_out = at(d_out, query, head),
            .d_q = at(d_q, query, head),
            .d_k = at(d_k, key, head),
            .d_v = at(d_v, key, head)};
  }

  // Heads write disjoint parts, so the result does not depend on which thread takes which.
  void run(const Plan& plan, void (*pass)(const HeadTask&, void*)) const {
    const size_t heads = q.size(1);
    const size_t tasks = (plan.query_offsets.size() - 1) * heads;
    const size_t bytes =
        attention_scratch_size(plan.most_keys, q.size(2)) * log_sums.element_size();
    std::atomic<size_t> next = 0;
    on_every_thread([&] {
      const at::DataPtr scratch = at::getCPUAllocator()->allocate(bytes);
      for (size_t i = next++; i < tasks; i = next++)
        pass(task(plan, i / heads, i % heads), scratch.get());
    });
  }
};

struct CpuAttention : torch::autograd::Function<CpuAttention> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& q, const at::Tensor& k,
                            const at::Tensor& v, const c10::intrusive_ptr<Plan>& plan) {
    const auto sums_type = q.options().dtype(at::promote_types(q.scalar_type(), at::kFloat));
    const Operands operands{q, k, v, at::empty_like(q),
                            at::empty({q.size(1), q.size(0)}, sums_type)};
    operands.run(*plan, plan->passes.forward);
    context->save_for_backward({q, k, v, operands.out, operands.log_sums});
    context->saved_data["plan"] = at::IValue::make_capsule(plan);
    return operands.out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto plan =
        c10::static_intrusive_pointer_cast<Plan>(context->saved_data["plan"].toCapsule());
    Operands operands{saved[0], saved[1], saved[2], saved[3], saved[4], gradients[0].contiguous()};
    operands.d_q = at::empty_like(operands.q);
    operands.d_k = at::empty_like(operands.k);
    operands.d_v = at::empty_like(operands.v);
    operands.run(*plan, plan->passes.backward);
    return {operands.d_q, operands.d_k, operands.d_v, {}};
  }
};

}  // namespace

at::Tensor cpu_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                         const Segments& queries, const Segments& keys, double scale,
                         const AttentionKernel& kernel) {
  const at::ScalarType type = q.scalar_type();
  TORCH_CHECK(type == at::kBFloat16 || type == at::kFloat || type == at::kDouble);
  TORCH_CHECK(k.scalar_type() == type && v.scalar_type() == type);
  TORCH_CHECK(q.dim() == 3 && k.sizes() == v.sizes() && k.sizes().slice(1) == q.sizes().slice(1));
  TORCH_CHECK(queries.count() == keys.count() && queries.offsets.back() == q.size(0) &&
              keys.offsets.back() == k.size(0));

  const auto plan = c10::make_intrusive<Plan>();
  plan->query_offsets = queries.offsets;
  plan->key_offsets = keys.offsets;
  plan->most_keys = keys.longest;
  plan->scale = scale;
  plan->passes = type == at::kBFloat16 ? kernel.bf16
                 : type == at::kFloat  ? kernel.fp32
                                       : kernel.fp64;
  return CpuAttention::apply(q.contiguous(), k.contiguous(), v.contiguous(), plan);
}

}  // namespace magnet
