#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include "models/kernels/attention.h"
#include "models/kernels/cpu_launch.h"
#include "models/kernels/cpu_steps.h"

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
  at::Tensor rows = {};     // if defined, a block's first query and key are places in this list
};

Plan plan_facing(const Segments& graphs, Faces faces, double scale, const at::Tensor& activations) {
  Plan plan{.blocks = {}, .scale = scale, .one_to_one = true};
  if (graphs.counts.defined()) plan.key_counts = graphs.counts.to(real_options(activations));
  const int64_t count = graphs.count(), distance = faces == Faces::itself ? 0 : count / 2;
  for (int64_t own = 0; own < count; ++own) {
    const int64_t faced = (own + distance) % count;
    plan.blocks.push_back({graphs.length(own), graphs.length(faced), graphs.offsets[own],
                           graphs.offsets[faced], graphs.offsets[own]});
  }
  return plan;
}

struct Operands {
  at::Tensor q, k, v, out;
  at::Tensor log_sums = {};  // [heads, rows of out]
  at::Tensor d_out = {}, d_q = {}, d_k = {}, d_v = {};

  HeadTask task(const Plan& plan, const Block& block, int64_t head) const {
    const bool picks = plan.rows.defined();
    return {.queries = block.queries,
            .keys = block.keys,
            .size = q.size(2),
            .stride = q.size(1) * q.size(2),
            .scale = plan.scale,
            .q = address(q, picks ? 0 : block.first_query, head),
            .k = address(k, picks ? 0 : block.first_key, head),
            .v = address(v, picks ? 0 : block.first_key, head),
            .key_counts = address(plan.key_counts, block.first_key),
            .out = address(out, block.first_out, head),
            .log_sums = address(log_sums, head, block.first_out),
            .d_out = address(d_out, block.first_out, head),
            .d_q = address(d_q, block.first_query, head),
            .d_k = address(d_k, block.first_key, head),
            .d_v = address(d_v, block.first_key, head),
            .adds = !plan.one_to_one,
            .query_rows = static_cast<const int64_t*>(address(plan.rows, block.first_query)),
            .key_rows = static_cast<const int64_t*>(address(plan.rows, block.first_key))};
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

// Some of the heads, one for each thread, with their projections of x.
struct SomeHeads {
  SomeHeads(const at::Tensor& x, at::TensorList weights, int64_t heads, int64_t first_head)
      : first(first_head), count(std::min<int64_t>(at::get_num_threads(), heads - first)) {
    for (const at::Tensor& weight : weights) {
      own_weights.push_back(of(weight.detach().unflatten(0, {heads, -1}), 0).flatten(0, 1));
      projections.push_back(cpu_linear(x, own_weights.back(), {}, false).unflatten(1, {count, -1}));
    }
  }

  at::Tensor of(const at::Tensor& all, int64_t axis) const {
    return all.narrow(axis, first, count);
  }

  int64_t first, count;
  variable_list own_weights, projections;
};

struct LeanAttention : torch::autograd::Function<LeanAttention> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, at::TensorList weights,
                            int64_t heads, const Plan& plan) {
    const at::Tensor out = at::empty({x.size(0), heads, weights[0].size(0) / heads}, x.options());
    const at::Tensor log_sums = at::empty({heads, x.size(0)}, real_options(x));
    for (int64_t head = 0; head < heads;) {
      const SomeHeads some(x, weights, heads, head);
      const variable_list& in = some.projections;
      const Operands operands{in[0], in[1], in[2], at::empty_like(in[0]), some.of(log_sums, 0)};
      operands.run(plan, kernels_for(x).attention, false);
      some.of(out, 1).copy_(operands.out);
      head += some.count;
    }
    context->save_for_backward({weights[0], weights[1], weights[2], x, out, log_sums});
    Kept<Plan>::save(context, plan);
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor &x = saved[3], &out = saved[4], &log_sums = saved[5];
    const int64_t heads = out.size(1);
    const at::Tensor d_x = at::zeros(x.sizes(), real_options(x));
    const at::Tensor d_weights = at::empty({3, heads, out.size(2), x.size(1)}, real_options(x));
    for (int64_t head = 0; head < heads;) {
      const SomeHeads some(x, at::TensorList(saved).slice(0, 3), heads, head);
      const variable_list& in = some.projections;
      const Operands operands{.q = in[0],
                              .k = in[1],
                              .v = in[2],
                              .out = some.of(out, 1).contiguous(),
                              .log_sums = some.of(log_sums, 0),
                              .d_out = some.of(gradients[0], 1).contiguous(),
                              .d_q = at::empty_like(in[0]),
                              .d_k = at::empty_like(in[1]),
                              .d_v = at::empty_like(in[2])};
      operands.run(Kept<Plan>::load(context), kernels_for(x).attention_backward, false);
      // The three projections as one layer.
      const variable_list found =
          cpu_linear_backward(x, at::cat(some.own_weights).requires_grad_(), {},
                              at::cat({operands.d_q, operands.d_k, operands.d_v}, 1).flatten(1));
      d_x.add_(found[0]);
      some.of(d_weights, 1).copy_(found[1].view({3, some.count, -1, x.size(1)}));
      head += some.count;
    }
    const variable_list each = d_weights.flatten(1, 2).unbind();
    return {d_x.to(x.scalar_type()), each[0], each[1], each[2], {}, {}};
  }
};

}  // namespace

at::Tensor attention_among(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                           const at::Tensor& rows, const Segments& graphs, double scale) {
  TORCH_CHECK(!at::GradMode::is_enabled() && q.is_cpu() && q.dim() == 3);
  TORCH_CHECK(rows.scalar_type() == at::kLong && rows.is_contiguous() &&
              rows.numel() == graphs.offsets.back());
  for (const at::Tensor& operand : {q, k, v}) {
    TORCH_CHECK(operand.is_contiguous() && operand.sizes() == q.sizes() &&
                operand.dtype() == q.dtype());
  }
  Plan plan = plan_facing(graphs, Faces::other_half, scale, q);
  plan.rows = rows;
  const Operands operands{q, k, v, at::empty({rows.numel(), q.size(1), q.size(2)}, q.options())};
  operands.run(plan, kernels_for(q).attention, false);
  return operands.out;
}

bool suits_lean_attention(const at::Tensor& x, const Segments& graphs) {
  // At the paper's size, projecting again then adds about a twentieth to the block's products.
  constexpr int64_t kLongGraph = 768;
  return x.is_cpu() && x.requires_grad() && graphs.longest() >= kLongGraph;
}

at::Tensor lean_attention(const at::Tensor& x, at::TensorList weights, int64_t heads,
                          const Segments& graphs, Faces faces, double scale) {
  TORCH_CHECK(x.is_cpu() && x.size(0) == graphs.offsets.back() && weights.size() == 3);
  return LeanAttention::apply(x.contiguous(), weights, heads, plan_facing(graphs, faces, scale, x))
      .flatten(1);
}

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
