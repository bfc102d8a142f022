#include "models/seed.h"

#include <ATen/ATen.h>

#include <cmath>

#include "models/kernels/contrast.h"
#include "models/kernels/readout.h"
#include "models/layers.h"
#include "models/model.h"

namespace magnet {
namespace {

class Seed final : public Model {
 public:
  Seed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed, const Placement& placement)
      : Model(seed),
        shape_(shape),
        activations_(placement.activations),
        embedding_(parameters().table("embedding.weight", {vocabulary_rows, shape.width},
                                      shape.embedding_std)),
        ends_(parameters(), "message.ends", shape.width, 2 * shape.width, false),
        by_type_(parameters().uniform("message.by_type", {kEdgeTypes, shape.width}, 1)),
        update_(parameters(), "gru", shape.width, 0, /*inputs_side_by_side=*/2),
        gate_(parameters(), "readout.gate", shape.width, shape.width, true),
        value_(parameters(), "readout.value", shape.width, shape.width, true),
        output_(parameters(), "readout.output", shape.width, shape.width, true) {
    parameters().place(placement);
  }

  at::Tensor encode(const GraphBatch& batch) const override {
    return table_product(batch.features, embedding_).to(activations_);
  }

  int64_t encoding_width() const override { return shape_.width; }

  at::Tensor match(const Encodings& encodings, const PairBatch& batch) const override {
    const at::Tensor h = propagate(encodings.states, batch, shape_.steps);
    const auto sides = output_(sum_nodes(gate_(h).sigmoid() * value_(h), batch.sides)).chunk(2);
    return at::cosine_similarity(sides[0], sides[1]);
  }

  CrossAttention cross_attention(const at::Tensor& states, const PairBatch& batch) const override {
    const at::Tensor units = unit_rows(propagate(states, batch, shape_.steps - 1)).unsqueeze(1);
    return {units * shape_.attention_scale, units};
  }

 private:
  at::Tensor propagate(const at::Tensor& states, const PairBatch& batch, int64_t steps) const {
    at::Tensor h = states.index_select(0, batch.sources.rows);
    for (int64_t step = 0; step < steps; ++step) {
      const at::Tensor messages = sum_messages(ends_(h), by_type_, batch.edges, batch.graphs);
      h = update_(beside_contrast(messages, h, batch, shape_.attention_scale), h,
                  update_.hidden_side(h));
    }
    return h;
  }

  // A readout with no query is the mean.
  at::Tensor sum_nodes(const at::Tensor& nodes, const NodeSets& sets) const {
    const at::Tensor no_queries =
        at::zeros({sets.nodes.count(), shape_.width}, embedding_.options());
    return readout(nodes, no_queries, sets.nodes, sets.single_rows) *
           sets.nodes.device_offsets.diff().unsqueeze(1);
  }

  SeedShape shape_;
  at::ScalarType activations_;
  at::Tensor embedding_;
  Linear ends_;         // the message layer's weights for the target, and then for the source
  at::Tensor by_type_;  // its product with each type's vector, plus its bias
  GruCell update_;
  Linear gate_, value_, output_;
};

}  // namespace

std::unique_ptr<Model> make_seed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed,
                                 const Placement& placement) {
  return std::make_unique<Seed>(shape, vocabulary_rows, seed, placement);
}

}  // namespace magnet
