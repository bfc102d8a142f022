#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "base/error.h"
#include "models/feeder.h"
#include "models/magnet.h"
#include "models/model.h"
#include "models/pooling.h"

namespace magnet {
namespace {

// Peaks are large in every fragment, so all cosines would start near 1. The bias takes away their
// mean over some of the training fragments.
void centre_peaks(Model& model, const Vocabulary& vocabulary, std::span<const TrainingSet> sets,
                  const InputOptions& inputs, const Placement& placement) {
  constexpr size_t kSampledFromEachSet = 256;
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> vectors;
  for (const TrainingSet& set : sets) {
    const Packer packer(set.data, vocabulary, inputs);
    const Feeder feeder(packer, placement);
    const size_t count = std::min(kSampledFromEachSet, set.fragments.size());
    for (size_t i = 0; i < count; ++i) {
      const Instance one{set.fragments[i * set.fragments.size() / count]};
      const std::span alone(&one, 1);
      vectors.push_back(model.embed(model.encode(feeder.graphs(alone)), feeder.sets(alone)));
    }
  }
  const Parameters& parameters = model.parameters();
  parameters.views(parameters.flat()).at("pool.peaks.bias").sub_(at::cat(vectors).mean(0));
}

class MagnetConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    using enum Inherit;
    schema.text("model.name", name_, {"magnet"}).inherited(always);
    schema.list("model.views", views_, {"ast", "cfg", "dfg"}).inherited(unless_set);
    schema.integer("model.width", shape_.width, 1, 4096).inherited(always);
    schema.integer("model.gcn_layers", shape_.gcn_layers, 1, 64).inherited(always);
    schema.integer("model.heads", shape_.heads, 1, 64).inherited(always);
    schema.integer("model.head_size", shape_.head_size, 1, 256).inherited(always);
    schema.integer("model.ffn_width", shape_.ffn_width, 0, 16384).inherited(always);
    schema.real("model.dropout", shape_.dropout, kShareBelowOne);
    schema.real("model.embedding_std", shape_.embedding_std, kPositive);
    schema.real("model.gate_bias", shape_.gate_bias, {.low = -10, .high = 10});
    schema.flag("model.residual", shape_.residual).inherited(unless_set);
    schema.flag("model.self_attention", shape_.self_attention).inherited(always);
    schema.flag("model.cross_attention", shape_.cross_attention).inherited(always);
    PoolingShape& pooling = shape_.pooling;
    schema.text("model.pooling", pooling.kind, kPoolings).inherited(always);
    schema.integer("model.set2set_steps", pooling.set2set_steps, 1, 64).inherited(unless_set);
    schema.integer("model.readout_width", pooling.readout_width, 1, 16384).inherited(always);
    schema.text("model.head", shape_.head, {"cosine", "linear"}).inherited(always);
    inputs_.declare(schema);
    schema.flag("model.statement_tokens", inputs_.statement_tokens).inherited(always);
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

  void pretrain(Model& model, const Vocabulary& vocabulary, std::span<const TrainingSet> sets,
                uint64_t /*seed*/, const Placement& placement) const override {
    if (shape_.pooling.kind == "max") centre_peaks(model, vocabulary, sets, inputs_, placement);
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
