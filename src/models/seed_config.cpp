#include <algorithm>

#include "base/error.h"
#include "models/seed.h"
#include "models/seed_start.h"

namespace magnet {
namespace {

class SeedConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    schema.text("model.name", name_, {"seed"});
    schema.text("model.variant", variant_, {kVariantNames.begin(), kVariantNames.end()});
    schema.integer("model.width", shape_.width, 1, 256);
    schema.integer("model.steps", shape_.steps, 1, 64);
    schema.integer("model.readout_width", readout_width_, 0, 2048);
    schema.text("model.readout_init", readout_init_, {"random", "whitened"});
    schema.real("model.gate_bias", shape_.gate_bias, {.low = -10, .high = 10});
    schema.real("model.attention_scale", shape_.attention_scale, kPositive);
    schema.text("model.embedding_init", embedding_init_, {"word2vec", "random"});
    schema.real("model.embedding_std", shape_.embedding_std, kPositive);
    schema.flag("model.details", inputs_.statement_tokens);
    schema.real("model.token_dropout", inputs_.token_dropout, kShareBelowOne);
    schema.flag("model.sub_tokens", inputs_.sub_tokens);
    schema.integer("model.hash_buckets", inputs_.hash_buckets, 1, 1 << 22);
    schema.integer("model.min_count", inputs_.min_count, 1);
  }

  void resolve() override {
    shape_.readout_width = readout_width_ > 0 ? readout_width_ : shape_.width;
    if (readout_init_ == "whitened" && shape_.readout_width < 2) {
      throw InputError("model.readout_init=whitened needs a model.readout_width of 2 or more");
    }
    inputs_.variant =
        static_cast<Variant>(std::ranges::find(kVariantNames, variant_) - kVariantNames.begin());
  }

  InputOptions inputs() const override { return inputs_; }

  // Whitening magnifies the directions in which sums hardly vary, and rounding errors with them.
  bool trains_in_bf16() const override { return readout_init_ != "whitened"; }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    return std::make_unique<Seed>(shape_, vocabulary_rows, seed, placement);
  }

  void pretrain(Model& model, const Packer& packer, const std::string& split, uint64_t seed,
                const Placement& placement) const override {
    auto& own = dynamic_cast<Seed&>(model);
    if (embedding_init_ == "word2vec") {
      start_from_word2vec(own, packer, split, shape_.embedding_std, seed);
    }
    if (readout_init_ == "whitened") start_whitened(own, packer, split, placement);
  }

 private:
  std::string name_ = "seed";
  std::string variant_ = "operations";
  std::string embedding_init_ = "word2vec";
  std::string readout_init_ = "random";
  int64_t readout_width_ = 0;  // stays zero, which is what a run from before the key has
  SeedShape shape_;
  InputOptions inputs_{.views = {View::semantic}, .pair_edges = true};
};

}  // namespace

std::unique_ptr<ModelConfig> make_seed_config() {
  return std::make_unique<SeedConfig>();
}

}  // namespace magnet
