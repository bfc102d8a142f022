#include "models/magnet.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "models/layers.h"
#include "models/model.h"
#include "models/twins.h"

namespace magnet {
namespace {

// The defaults are the paper's.
struct Shape {
  int64_t width = 128;
  int64_t gcn_layers = 3;
  int64_t heads = 8;
  int64_t head_size = 64;
  int64_t ffn_width = 0;  // zero is four times the width
  int64_t set2set_steps = 3;
  double dropout = 0.1;
  double embedding_std = 1;
};

class Magnet final : public Model {
 public:
  Magnet(const Shape& shape, int64_t vocabulary_rows, uint64_t seed, const Placement& placement)
      : Model(seed),
        activations_(placement.activations),
        embedding_(parameters().table("embedding.weight", {vocabulary_rows, shape.width},
                                      shape.embedding_std)),
        gcn_(parameters(), "gcn", shape.width, shape.gcn_layers),
        self_norm_(parameters(), "self.norm", shape.width),
        self_attention_(parameters(), "self", shape.width, shape.heads, shape.head_size),
        attention_dropout_(shape.dropout, shape.width, mix(seed, 1), placement),
        self_ffn_(parameters(), "self.ffn", shape.width, shape.ffn_width),
        ffn_dropout_(shape.dropout, shape.width, mix(seed, 2), placement),
        cross_norm_(parameters(), "cross.norm", shape.width),
        cross_attention_(parameters(), "cross", shape.width, shape.heads, shape.head_size),
        cross_ffn_(parameters(), "cross.ffn", shape.width, shape.ffn_width),
        gate_(parameters(), "cross.gru", shape.width),
        pool_(parameters(), "pool", shape.width, shape.set2set_steps) {
    parameters().place(placement);
  }

  at::Tensor encode(const GraphBatch& batch) const override {
    at::Tensor h = table_product(batch.features, embedding_).to(activations_);
    h = gcn_(h, batch.adjacency);
    h = attention_dropout_.add(h, attend_within(h, batch), batch.dropout_masks);
    return ffn_dropout_.add(h, self_ffn_(h), batch.dropout_masks);
  }

  int64_t encoding_width() const override { return embedding_.size(1); }

  std::vector<at::Tensor> project(const at::Tensor& states) const override {
    const at::Tensor x = cross_norm_(states);
    const auto [queries, keys, values] = cross_attention_.project(x, x);
    return {queries, keys, values, gate_.hidden_side(states)};
  }

  at::Tensor match(const Encodings& encodings, const PairBatch& batch) const override {
    const at::Tensor nodes = encodings.projections.empty() ? cross_gathered(encodings.states, batch)
                                                           : cross_in_place(encodings, batch);
    const auto sides = pool_(nodes, batch.sides, batch.single_rows).chunk(2);
    return at::cosine_similarity(sides[0], sides[1]);
  }

 private:
  at::Tensor attend_within(const at::Tensor& h, const GraphBatch& batch) const {
    const auto attend = [&](const at::Tensor& rows, const Segments& graphs) {
      const at::Tensor x = self_norm_(rows);
      return self_attention_(self_attention_.project(x, x), graphs, graphs);
    };
    // The CUDA kernels cannot weight a key.
    if (h.is_cuda()) return attend(h, batch.graphs);
    const Twins twins(batch, gcn_.layers());
    return twins.spread(attend(twins.merge(h), twins.graphs));
  }

  at::Tensor cross_gathered(const at::Tensor& states, const PairBatch& batch) const {
    const at::Tensor h = states.index_select(0, batch.sources.rows);
    const at::Tensor x = cross_norm_(h);
    // With the halves exchanged, each graph faces the same view of its partner, so one call covers
    // both directions of every pair.
    const at::Tensor partners = x.roll(-batch.first_side_rows, 0);
    const at::Tensor message = cross_ffn_(cross_attention_(cross_attention_.project(x, partners),
                                                           batch.graphs, batch.partner_graphs));
    return gate_(message, h, gate_.hidden_side(h));
  }

  at::Tensor cross_in_place(const Encodings& encodings, const PairBatch& batch) const {
    const std::vector<at::Tensor>& kept = encodings.projections;
    const at::Tensor message = cross_ffn_(cross_attention_(
        {kept[0], kept[1], kept[2]}, batch.graphs, batch.partner_graphs, &batch.sources));
    return gate_(message, encodings.states, kept[3], &batch.sources);
  }

  at::ScalarType activations_;
  at::Tensor embedding_;
  ResidualGcn gcn_;
  LayerNorm self_norm_;
  MultiHeadAttention self_attention_;
  Dropout attention_dropout_;
  FeedForward self_ffn_;
  Dropout ffn_dropout_;
  LayerNorm cross_norm_;
  MultiHeadAttention cross_attention_;
  FeedForward cross_ffn_;
  GruCell gate_;
  Set2Set pool_;
};

class MagnetConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    schema.text("model.name", name_, {"magnet"});
    schema.list("model.views", views_, {kViewNames.begin(), kViewNames.end()});
    schema.integer("model.width", shape_.width, 1, 4096);
    schema.integer("model.gcn_layers", shape_.gcn_layers, 1, 64);
    schema.integer("model.heads", shape_.heads, 1, 64);
    schema.integer("model.head_size", shape_.head_size, 1, 256);
    schema.integer("model.ffn_width", shape_.ffn_width, 0, 16384);
    schema.integer("model.set2set_steps", shape_.set2set_steps, 1, 64);
    schema.real("model.dropout", shape_.dropout, kShareBelowOne);
    schema.real("model.embedding_std", shape_.embedding_std, kPositive);
    schema.flag("model.sub_tokens", inputs_.sub_tokens);
    schema.flag("model.statement_tokens", inputs_.statement_tokens);
    schema.integer("model.hash_buckets", inputs_.hash_buckets, 1, 1 << 22);
    schema.integer("model.min_count", inputs_.min_count, 1);
    schema.integer("model.max_tokens", inputs_.max_tokens, 0, 1 << 22);
  }

  void resolve() override {
    if (views_.empty()) throw InputError("model.views needs at least one of ast, cfg and dfg");
    if (shape_.ffn_width == 0) shape_.ffn_width = 4 * shape_.width;
    inputs_.views.clear();
    for (const std::string& name : views_) {
      inputs_.views.push_back(
          static_cast<View>(std::ranges::find(kViewNames, name) - kViewNames.begin()));
    }
  }

  InputOptions inputs() const override { return inputs_; }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    return std::make_unique<Magnet>(shape_, vocabulary_rows, seed, placement);
  }

 private:
  std::string name_ = "magnet";
  Schema::Words views_ = {"ast", "cfg", "dfg"};
  Shape shape_;
  InputOptions inputs_;
};

}  // namespace

std::unique_ptr<ModelConfig> make_magnet_config() {
  return std::make_unique<MagnetConfig>();
}

}  // namespace magnet
