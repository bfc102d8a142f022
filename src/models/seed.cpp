#include "models/seed.h"

#include <ATen/ATen.h>

#include "models/kernels/contrast.h"
#include "models/kernels/readout.h"

namespace magnet {
namespace {

// The widest head that CUDA's attention kernels take.
constexpr int64_t kColumnsSummedAtOnce = 256;

}  // namespace

Seed::Seed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed,
           const Placement& placement)
    : Model(seed),
      shape_(shape),
      activations_(placement.activations),
      embedding_(parameters().table("embedding.weight", {vocabulary_rows, shape.width},
                                    shape.embedding_std)),
      ends_(parameters(), "message.ends", shape.width, 2 * shape.width, false),
      by_type_(parameters().uniform("message.by_type", {kEdgeTypes, shape.width}, 1)),
      update_(parameters(), "gru", shape.width, shape.gate_bias, /*inputs_side_by_side=*/2),
      gate_(parameters(), "readout.gate", shape.width, shape.readout_width, true),
      value_(parameters(), "readout.value", shape.width, shape.readout_width, true),
      output_(parameters(), "readout.output", shape.readout_width, shape.readout_width, true) {
  parameters().place(placement);
}

at::Tensor Seed::encode(const GraphBatch& batch) const {
  return table_product(batch.features, embedding_).to(activations_);
}

at::Tensor Seed::match(const Encodings& encodings, const PairBatch& batch) const {
  const auto sides = output_(gated_sums(encodings.states, batch)).chunk(2);
  return at::cosine_similarity(sides[0], sides[1]);
}

CrossAttention Seed::cross_attention(const at::Tensor& states, const PairBatch& batch) const {
  const at::Tensor units = unit_rows(propagate(states, batch, shape_.steps - 1)).unsqueeze(1);
  return {units * shape_.attention_scale, units};
}

at::Tensor Seed::gated_sums(const at::Tensor& states, const PairBatch& batch) const {
  const at::Tensor h = propagate(states, batch, shape_.steps);
  const at::Tensor gates = gate_(h).sigmoid();
  return sum_nodes(gates * value_(h), batch.sides);
}

at::Tensor Seed::propagate(const at::Tensor& states, const PairBatch& batch, int64_t steps) const {
  at::Tensor h = states.index_select(0, batch.sources.rows);
  for (int64_t step = 0; step < steps; ++step) {
    const at::Tensor messages = sum_messages(ends_(h), by_type_, batch.edges, batch.graphs);
    h = update_(beside_contrast(messages, h, batch, shape_.attention_scale), h,
                update_.hidden_side(h));
  }
  return h;
}

// A readout with no query is the mean.
at::Tensor Seed::sum_nodes(const at::Tensor& nodes, const NodeSets& sets) const {
  const bool splits = nodes.is_cuda() && nodes.size(1) > kColumnsSummedAtOnce;
  std::vector<at::Tensor> means;
  for (const at::Tensor& part :
       splits ? nodes.split(kColumnsSummedAtOnce, 1) : std::vector{nodes}) {
    const at::Tensor no_queries =
        at::zeros({sets.nodes.count(), part.size(1)}, embedding_.options());
    means.push_back(readout(part.contiguous(), no_queries, sets.nodes, sets.single_rows));
  }
  return at::cat(means, 1) * sets.nodes.device_offsets.diff().unsqueeze(1);
}

}  // namespace magnet
