#include <ATen/ATen.h>

#include "models/kernels/attention.h"
#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

struct Block {
  int32_t queries, keys;
  int32_t first_query, first_key, first_out;
};

struct Plan {
  std::vector<Block> blocks;
  at::Tensor key_counts = {};
  double scale = 1;
  bool repeats = false;     // whether blocks share rows
  bool one_to_one = false;  // whether each row is in exactly one
};

struct Operands {
  at::Tensor q, k, v, out;
  at::Tensor log_sums;  // [heads, rows of out]
  at::Tensor d_out = {}, d_q = {}, d_k = {}, d_v = {};

  HeadTask task(const Plan& plan, const Block& block, int64_t head) const {
    return {.queries = block.queries,
            .keys = block.keys,
            .size = q.size(2),
            .stride = q.size(1) * q.size(2),
            .scale = plan.scale,
            .q = address(q, block.first_query, head),
            .k = address(k, block.first_key, head),
            .v = address(v, block.first_key, head),
            .key_counts = address(plan.key_counts, block.first_key),
            .out = address(out, block.first_out, head),
            .log_sums = address(log_sums, head, block.first_out),
            .d_out = address(d_out, block.first_out, head),
            .d_q = address(d_q, block.first_query, head),
            .d_k = address(d_k, block.first_key, head),
            .d_v = address(d_v, block.first_key, head),
            .adds = !plan.one_to_one};
  }

  void run(const Plan& plan, void (*kernel)(const HeadTask&), bool blocks_in_order) const {
    const int64_t heads = q.size(1);
    if (blocks_in_order) {
      run_tasks(heads, [&](int64_t head) {
        for (const Block& block : plan.blocks) kernel(task(plan, block, head));
      });
    } else {
      run_tasks(std::ssize(plan.blocks) * heads,
                [&](int64_t i) { kernel(task(plan, plan.blocks[i / heads], i % heads)); });
    }
  }
};

struct CpuAttention : torch::autograd::Function<CpuAttention> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& q, const at::Tensor& k,
                            const at::Tensor& v, const Plan& plan, int64_t rows) {
    const Operands operands{q, k, v, at::empty({rows, q.size(1), q.size(2)}, q.options()),
                            at::empty({q.size(1), rows}, real_options(q))};
    operands.run(plan, kernels_for(q).attention, false);
    context->save_for_backward({q, k, v, operands.out, operands.log_sums});
    Kept<Plan>::save(context, plan);
    return operands.out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Plan& plan = Kept<Plan>::load(context);
    Operands operands{saved[0], saved[1], saved[2], saved[3], saved[4], gradients[0].contiguous()};
    variable_list results;
    for (at::Tensor* buffer : {&operands.d_q, &operands.d_k, &operands.d_v}) {
      const at::Tensor& input = saved[results.size()];
      if (plan.one_to_one) {
        *buffer = results.emplace_back(at::empty_like(input));
      } else {
        const GradientSink sink(input);
        *buffer = sink.buffer;
        results.push_back(sink.for_autograd);
      }
    }
    operands.run(plan, kernels_for(operands.q).attention_backward, plan.repeats);
    results.resize(5);
    return results;
  }
};

}  // namespace

at::Tensor cpu_attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                         const Segments& queries, const Segments& keys, double scale,
                         const Sources* sources) {
  TORCH_CHECK(k.scalar_type() == q.scalar_type() && v.scalar_type() == q.scalar_type());
  TORCH_CHECK(q.dim() == 3 && k.sizes() == v.sizes() && k.sizes().slice(1) == q.sizes().slice(1));
  TORCH_CHECK(queries.count() == keys.count() && scale > 0);

  Plan plan{.blocks = {}, .scale = scale, .repeats = sources != nullptr && sources->repeat};
  plan.one_to_one =
      !plan.repeats && queries.offsets.back() == q.size(0) && keys.offsets.back() == k.size(0);
  if (keys.counts.defined()) {
    TORCH_CHECK(keys.counts.numel() == k.size(0));
    plan.key_counts = keys.counts.to(real_options(q));
  }
  const auto& query_starts = sources == nullptr ? queries.offsets : sources->query_starts;
  const auto& key_starts = sources == nullptr ? keys.offsets : sources->key_starts;
  for (int64_t i = 0; i < queries.count(); ++i) {
    const Block block{queries.offsets[i + 1] - queries.offsets[i],
                      keys.offsets[i + 1] - keys.offsets[i], query_starts.at(i), key_starts.at(i),
                      queries.offsets[i]};
    TORCH_CHECK(block.first_query + block.queries <= q.size(0) &&
                block.first_key + block.keys <= k.size(0));
    plan.blocks.push_back(block);
  }
  return CpuAttention::apply(q.contiguous(), k.contiguous(), v.contiguous(), plan,
                             queries.offsets.back());
}

}  // namespace magnet
