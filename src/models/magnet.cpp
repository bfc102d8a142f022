#include "models/magnet.h"

#include <ATen/ATen.h>

#include <optional>

#include "base/random.h"
#include "models/kernels/equal_nodes.h"
#include "models/layers.h"
#include "models/model.h"
#include "models/pooling.h"

namespace magnet {
namespace {

class SelfAttentionBlock {
 public:
  SelfAttentionBlock(Parameters& parameters, const MagnetShape& shape, uint64_t seed,
                     const Placement& placement)
      : norm_(parameters, "self.norm", shape.width),
        attention_(parameters, "self", shape.width, shape.heads, shape.head_size),
        attention_dropout_(shape.dropout, shape.width, mix(seed, 1), placement),
        ffn_(parameters, "self.ffn", shape.width, shape.ffn_width),
        ffn_dropout_(shape.dropout, shape.width, mix(seed, 2), placement) {}

  // `equal` may say which rows of h are the same, so that they are computed once.
  at::Tensor operator()(at::Tensor h, const GraphBatch& batch,
                        const std::optional<EqualNodes>& equal) const {
    if (equal && !ffn_dropout_.drops(batch.dropout_masks)) {
      h = equal->merge(h);
      h = h + attend_among(*equal, h);
      return equal->spread(h + ffn_(h));
    }
    const at::Tensor attended = equal ? equal->spread(attend_among(*equal, equal->merge(h)))
                                      : attention_(norm_(h), batch.attention);
    h = attention_dropout_.add(h, attended, batch.dropout_masks);
    return ffn_dropout_.add(h, ffn_(h), batch.dropout_masks);
  }

 private:
  at::Tensor attend_among(const EqualNodes& equal, const at::Tensor& classes) const {
    const at::Tensor x = norm_(classes);
    if (suits_lean_attention(x, equal.graphs()))
      return attention_.lean(x, equal.graphs(), Faces::itself);
    return attention_(x, AttentionPlan::within(equal.graphs(), /*grouped=*/false));
  }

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
    if (const auto equal = EqualNodes::find(encodings.states, batch.sources.rows, batch.graphs))
      return equal->spread(among(*equal, encodings, equal->merge(batch.sources.rows)));
    if (!encodings.projections.empty()) return in_place(encodings, batch);
    const at::Tensor h = nodes_of_pairs(encodings.states, batch);
    if (!suits_lean_attention(h, batch.graphs)) return gathered(h, batch.attention);
    const at::Tensor message = ffn_(attention_.lean(norm_(h), batch.graphs, Faces::other_half));
    return gate_(message, h, gate_.hidden_side(h));
  }

 private:
  at::Tensor gathered(const at::Tensor& h, const AttentionPlan& plan) const {
    return gate_(ffn_(attention_(norm_(h), plan)), h, gate_.hidden_side(h));
  }

  // For one node of each class, whose encodings are in those `rows`.
  at::Tensor among(const EqualNodes& equal, const Encodings& encodings,
                   const at::Tensor& rows) const {
    const std::vector<at::Tensor>& kept = encodings.projections;
    if (kept.empty()) {
      return gathered(encodings.states.index_select(0, rows),
                      AttentionPlan::across_halves(equal.graphs(), /*grouped=*/false));
    }
    const at::Tensor message =
        ffn_(attention_.among({kept[0], kept[1], kept[2]}, rows, equal.graphs()));
    const Sources sources{rows, {}, {}};
    return gate_(message, encodings.states, kept[3], &sources);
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
NodeBytes magnet_node_bytes(const MagnetShape& shape, int64_t pooled, int64_t value_bytes) {
  const bool attends = shape.self_attention || shape.cross_attention;
  const int64_t width = shape.width, heads = attends ? shape.heads * shape.head_size : 0;
  const int64_t block = 7 * width + 5 * heads + shape.ffn_width;
  const int64_t encoded = (2 * shape.gcn_layers + 2) * width + (shape.self_attention ? block : 0);
  const int64_t matched = pooled + (shape.cross_attention ? block + 11 * width : 0);
  constexpr int64_t kIndexBytes = 256;
  const int64_t in_fp32 = (shape.pooling.set2set_steps + 4) * width;
  const int64_t always = (encoded + 4 * heads) * value_bytes + 4 * in_fp32 + kIndexBytes;
  return {.training = always + matched * value_bytes,
          .embedding = always + pooled * value_bytes,
          .scoring = std::max({block, 15 * width, pooled}) * value_bytes + 8 * width + kIndexBytes};
}

// Dense layers grow with a graph's nodes, and attention with the nodes that each one faces. For
// the shipped configs the two cost the same at about 400. Merging leaves about three quarters of a
// long graph's nodes, and so half of its self-attention.
Costs magnet_costs(const MagnetShape& shape, bool merges_equal_nodes) {
  constexpr GraphCost kWithAttention = {800, 2}, kMerged = {800, 1}, kWithout = {200, 0};
  const GraphCost self = merges_equal_nodes ? kMerged : kWithAttention;
  return {shape.self_attention ? self : kWithout,
          shape.cross_attention ? kWithAttention : kWithout};
}

class Magnet final : public Model {
 public:
  Magnet(const MagnetShape& shape, int64_t vocabulary_rows, uint64_t seed,
         const Placement& placement)
      : Model(seed),
        activations_(placement.activations),
        shape_(shape),
        embedding_(parameters(), "embedding", vocabulary_rows, shape.width, shape.embedding_std),
        gcn_(parameters(), "gcn", shape.width, shape.gcn_layers, shape.residual) {
    if (shape.self_attention) self_.emplace(parameters(), shape, seed, placement);
    if (shape.cross_attention) cross_.emplace(parameters(), shape);
    pool_ = make_pooling(shape.pooling, parameters(), "pool", shape.width);
    if (shape.head == "linear")
      head_.emplace(parameters(), "head", 2 * pool_->output_width(), 1, true);
    parameters().place(placement);
  }

  at::Tensor encode(const GraphBatch& batch) const override {
    at::Tensor h = gcn_(embedding_(batch).to(activations_), batch.adjacency);
    if (!self_) return h;
    return (*self_)(h, batch,
                    EqualNodes::find(batch.features, batch.adjacency, batch.graphs, gcn_.layers()));
  }

  int64_t encoding_width() const override { return embedding_.width(); }

  at::Tensor embed(const at::Tensor& states, const NodeSets& fragments) const override {
    return (*pool_)(states, fragments);
  }

  int64_t embedding_width() const override { return pool_->output_width(); }

  std::vector<at::Tensor> project(const at::Tensor& states) const override {
    return cross_ && reads_in_place(states) ? cross_->project(states) : std::vector<at::Tensor>();
  }

  at::Tensor match(const Encodings& encodings, const PairBatch& batch) const override {
    const at::Tensor nodes =
        cross_ ? (*cross_)(encodings, batch) : nodes_of_pairs(encodings.states, batch);
    const auto sides = (*pool_)(nodes, batch.sides).chunk(2);
    if (head_) return (*head_)(at::cat(sides, 1)).squeeze(1).tanh();
    return at::cosine_similarity(sides[0], sides[1]);
  }

  NodeBytes node_bytes() const override {
    return magnet_node_bytes(shape_, pool_->kept_width(), c10::elementSize(activations_));
  }

  Costs costs() const override {
    return magnet_costs(shape_, EqualNodes::are_merged_on(parameters().flat().device()));
  }

  CrossAttention cross_attention(const at::Tensor& states, const PairBatch& batch) const override {
    return cross_ ? cross_->attention(nodes_of_pairs(states, batch)) : CrossAttention();
  }

 private:
  bool has_own_match() const override { return cross_ || head_; }

  at::ScalarType activations_;
  MagnetShape shape_;
  Table embedding_;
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
