#include <algorithm>

#include "base/error.h"
#include "models/magnet.h"
#include "models/model.h"
#include "models/pooling.h"

namespace magnet {
namespace {

class MagnetConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    schema.text("model.name", name_, {"magnet"});
    schema.list("model.views", views_, {"ast", "cfg", "dfg"});
    schema.integer("model.width", shape_.width, 1, 4096);
    schema.integer("model.gcn_layers", shape_.gcn_layers, 1, 64);
    schema.integer("model.heads", shape_.heads, 1, 64);
    schema.integer("model.head_size", shape_.head_size, 1, 256);
    schema.integer("model.ffn_width", shape_.ffn_width, 0, 16384);
    schema.integer("model.set2set_steps", shape_.set2set_steps, 1, 64);
    schema.real("model.dropout", shape_.dropout, kShareBelowOne);
    schema.real("model.embedding_std", shape_.embedding_std, kPositive);
    schema.real("model.gate_bias", shape_.gate_bias, {.low = -10, .high = 10});
    schema.flag("model.residual", shape_.residual);
    schema.flag("model.self_attention", shape_.self_attention);
    schema.flag("model.cross_attention", shape_.cross_attention);
    schema.text("model.pooling", shape_.pooling, kPoolings);
    schema.text("model.head", shape_.head, {"cosine", "linear"});
    schema.real("model.token_dropout", inputs_.token_dropout, kShareBelowOne);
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
  bool has_embedding() const override { return true; }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    return make_magnet(shape_, vocabulary_rows, seed, placement);
  }

 private:
  std::string name_ = "magnet";
  Schema::Words views_ = {"ast", "cfg", "dfg"};
  MagnetShape shape_;
  InputOptions inputs_;
};

}  // namespace

std::unique_ptr<ModelConfig> make_magnet_config() {
  return std::make_unique<MagnetConfig>();
}

}  // namespace magnet
