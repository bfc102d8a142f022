#include "models/magnet.h"

#include <ATen/ATen.h>

#include <optional>

#include "base/random.h"
#include "models/layers.h"
#include "models/model.h"
#include "models/pooling.h"
#include "models/twins.h"

namespace magnet {
namespace {

class SelfAttentionBlock {
 public:
  SelfAttentionBlock(Parameters& parameters, const MagnetShape& shape, uint64_t seed,
                     const Placement& placement)
      : gcn_layers_(shape.gcn_layers),
        norm_(parameters, "self.norm", shape.width),
        attention_(parameters, "self", shape.width, shape.heads, shape.head_size),
        attention_dropout_(shape.dropout, shape.width, mix(seed, 1), placement),
        ffn_(parameters, "self.ffn", shape.width, shape.ffn_width),
        ffn_dropout_(shape.dropout, shape.width, mix(seed, 2), placement) {}

  at::Tensor operator()(at::Tensor h, const GraphBatch& batch) const {
    h = attention_dropout_.add(h, attend_within(h, batch), batch.dropout_masks);
    return ffn_dropout_.add(h, ffn_(h), batch.dropout_masks);
  }

 private:
  at::Tensor attend_within(const at::Tensor& h, const GraphBatch& batch) const {
    // The CUDA kernels cannot weight a key.
    if (h.is_cuda()) return attention_(norm_(h), batch.attention);
    const Twins twins(batch, gcn_layers_);
    return twins.spread(
        attention_(norm_(twins.merge(h)), AttentionPlan::within(twins.graphs, /*grouped=*/false)));
  }

  int64_t gcn_layers_;
  LayerNorm norm_;
  MultiHeadAttention attention_;
  Dropout attention_dropout_;
  FeedForward ffn_;
  Dropout ffn_dropout_;
};

class CrossAttentionBlock {
 public:
  CrossAttentionBlock(Parameters& parameters, const MagnetShape& shape)
      : norm_(parameters, "cross.norm", shape.width),
        attention_(parameters, "cross", shape.width, shape.heads, shape.head_size),
        ffn_(parameters, "cross.ffn", shape.width, shape.ffn_width),
        gate_(parameters, "cross.gru", shape.width, shape.gate_bias) {}

  std::vector<at::Tensor> project(const at::Tensor& states) const {
    const at::Tensor x = norm_(states);
    const auto [queries, keys, values] = attention_.project(x, x);
    return {queries, keys, values, gate_.hidden_side(states)};
  }

  CrossAttention attention(const at::Tensor& nodes) const {
    const std::vector<at::Tensor> parts = project(nodes);
    return {parts[0] * attention_.scale(), parts[1]};
  }

  at::Tensor operator()(const Encodings& encodings, const PairBatch& batch) const {
    return encodings.projections.empty() ? gathered(encodings.states, batch)
                                         : in_place(encodings, batch);
  }

 private:
  at::Tensor gathered(const at::Tensor& states, const PairBatch& batch) const {
    const at::Tensor h = nodes_of_pairs(states, batch);
    const at::Tensor message = ffn_(attention_(norm_(h), batch.attention));
    return gate_(message, h, gate_.hidden_side(h));
  }

  at::Tensor in_place(const Encodings& encodings, const PairBatch& batch) const {
    const std::vector<at::Tensor>& kept = encodings.projections;
    const at::Tensor message =
        ffn_(attention_({kept[0], kept[1], kept[2]}, batch.attention, &batch.sources));
    return gate_(message, encodings.states, kept[3], &batch.sources);
  }

  LayerNorm norm_;
  MultiHeadAttention attention_;
  FeedForward ffn_;
  GruCell gate_;
};

// Counts the rows that the layers keep for the backward pass, or that are alive at once in scoring.
NodeBytes magnet_node_bytes(const MagnetShape& shape, int64_t value_bytes) {
  const int64_t width = shape.width, heads = shape.heads * shape.head_size;
  const int64_t block = 7 * width + 5 * heads + shape.ffn_width;
  const int64_t kept = (2 * shape.gcn_layers + 2) * width + (shape.self_attention ? block : 0) +
                       (shape.cross_attention ? block + 11 * width : 0);
  const int64_t in_fp32 = (shape.set2set_steps + 4) * width;
  constexpr int64_t kIndexBytes = 256;
  return {.training = (kept + 4 * heads) * value_bytes + 4 * in_fp32 + kIndexBytes,
          .scoring = std::max(block, 15 * width) * value_bytes + 8 * width + kIndexBytes};
}

class Magnet final : public Model {
 public:
  Magnet(const MagnetShape& shape, int64_t vocabulary_rows, uint64_t seed,
         const Placement& placement)
      : Model(seed),
        activations_(placement.activations),
        node_bytes_(magnet_node_bytes(shape, c10::elementSize(activations_))),
        embedding_(parameters().table("embedding.weight", {vocabulary_rows, shape.width},
                                      shape.embedding_std)),
        gcn_(parameters(), "gcn", shape.width, shape.gcn_layers, shape.residual) {
    if (shape.self_attention) self_.emplace(parameters(), shape, seed, placement);
    if (shape.cross_attention) cross_.emplace(parameters(), shape);
    pool_ = make_pooling(shape.pooling, parameters(), "pool", shape.width, shape.set2set_steps);
    if (shape.head == "linear")
      head_.emplace(parameters(), "head", 2 * pool_->output_width(), 1, true);
    parameters().place(placement);
  }

  at::Tensor encode(const GraphBatch& batch) const override {
    const at::Tensor h =
        gcn_(table_product(batch.features, embedding_).to(activations_), batch.adjacency);
    return self_ ? (*self_)(h, batch) : h;
  }

  int64_t encoding_width() const override { return embedding_.size(1); }

  at::Tensor embed(const at::Tensor& states, const NodeSets& fragments) const override {
    return (*pool_)(states, fragments);
  }

  int64_t embedding_width() const override { return pool_->output_width(); }

  std::vector<at::Tensor> project(const at::Tensor& states) const override {
    return cross_ ? cross_->project(states) : std::vector<at::Tensor>();
  }

  at::Tensor match(const Encodings& encodings, const PairBatch& batch) const override {
    const at::Tensor nodes =
        cross_ ? (*cross_)(encodings, batch) : nodes_of_pairs(encodings.states, batch);
    const auto sides = (*pool_)(nodes, batch.sides).chunk(2);
    if (head_) return (*head_)(at::cat(sides, 1)).squeeze(1).tanh();
    return at::cosine_similarity(sides[0], sides[1]);
  }

  NodeBytes node_bytes() const override { return node_bytes_; }

  CrossAttention cross_attention(const at::Tensor& states, const PairBatch& batch) const override {
    return cross_ ? cross_->attention(nodes_of_pairs(states, batch)) : CrossAttention();
  }

 private:
  at::ScalarType activations_;
  NodeBytes node_bytes_;
  at::Tensor embedding_;
  ResidualGcn gcn_;
  std::optional<SelfAttentionBlock> self_;
  std::optional<CrossAttentionBlock> cross_;
  std::unique_ptr<Pooling> pool_;
  std::optional<Linear> head_;
};

}  // namespace

std::unique_ptr<Model> make_magnet(const MagnetShape& shape, int64_t vocabulary_rows, uint64_t seed,
                                   const Placement& placement) {
  return std::make_unique<Magnet>(shape, vocabulary_rows, seed, placement);
}

}  // namespace magnet
