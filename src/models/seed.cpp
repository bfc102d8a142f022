#include "models/seed.h"

#include <ATen/ATen.h>

#include "models/kernels/contrast.h"
#include "models/kernels/readout.h"

namespace magnet {

Seed::Seed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed,
           const Placement& placement)
    : Model(seed),
      shape_(shape),
      activations_(placement.activations),
      embedding_(parameters(), "embedding", vocabulary_rows, shape.width, shape.embedding_std),
      ends_(parameters(), "message.ends", shape.width, 2 * shape.width, false),
      by_type_(parameters().uniform("message.by_type", {kSeedEdgeTypes, shape.width}, 1)),
      update_(parameters(), "gru", shape.width, shape.gate_bias, /*inputs_side_by_side=*/2),
      gate_(parameters(), "readout.gate", shape.width, shape.readout_width, true),
      value_(parameters(), "readout.value", shape.width, shape.readout_width, true),
      output_(parameters(), "readout.output", shape.readout_width, shape.readout_width, true) {
  parameters().place(placement);
}

at::Tensor Seed::encode(const GraphBatch& batch) const {
  return embedding_(batch).to(activations_);
}

at::Tensor Seed::match(const Encodings& encodings, const PairBatch& batch) const {
  const auto sides = output_(gated_sums(encodings.states, batch)).chunk(2);
  return at::cosine_similarity(sides[0], sides[1]);
}

NodeBytes Seed::node_bytes() const {
  // Messages are in fp32, with a row for each edge. A node of real code is the end of about three.
  constexpr int64_t kMessageBytes = 3 * sizeof(float);
  const auto value_bytes = static_cast<int64_t>(c10::elementSize(activations_));
  const int64_t kept_by_a_step = shape_.width * (21 * value_bytes + 2 * kMessageBytes);
  const int64_t alive_in_a_step = shape_.width * 10 * kMessageBytes;
  const int64_t readout = shape_.readout_width * 16;
  return {.training = shape_.steps * kept_by_a_step + alive_in_a_step + readout,
          .scoring = std::max(alive_in_a_step, readout + readout / 8)};
}

CrossAttention Seed::cross_attention(const at::Tensor& states, const PairBatch& batch) const {
  const at::Tensor units = unit_rows(propagate(states, batch, shape_.steps - 1)).unsqueeze(1);
  return {units * shape_.attention_scale, units};
}

at::Tensor Seed::gated_sums(const at::Tensor& states, const PairBatch& batch) const {
  const at::Tensor h = propagate(states, batch, shape_.steps);
  const at::Tensor gates = gate_(h).sigmoid();
  return sum_sets(gates * value_(h), batch.sides.nodes, batch.sides.single_rows);
}

at::Tensor Seed::propagate(const at::Tensor& states, const PairBatch& batch, int64_t steps) const {
  at::Tensor h = nodes_of_pairs(states, batch);
  for (int64_t step = 0; step < steps; ++step) {
    const at::Tensor messages = sum_messages(ends_(h), by_type_, batch.edges, batch.graphs);
    h = update_(beside_contrast(messages, h, batch, shape_.attention_scale), h,
                update_.hidden_side(h));
  }
  return h;
}

}  // namespace magnet
