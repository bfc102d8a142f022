#include <ATen/ATen.h>

#include <algorithm>

#include "models/inputs/word2vec.h"
#include "models/model.h"
#include "models/seed.h"

namespace magnet {
namespace {

// Enough for the kinds that matter, and quick on any data set.
constexpr size_t kMostSentences = 8192;

// A fragment's sentence is its nodes in the order of the code, each followed by its tokens.
std::vector<Sentence> sentences_of(const Packer& packer, const std::string& split) {
  const std::vector<uint32_t> fragments = packer.data().fragments_of(split);
  std::vector<Sentence> sentences(std::min(fragments.size(), kMostSentences));
  for (size_t i = 0; i < sentences.size(); ++i) {
    const uint32_t fragment = fragments[i * fragments.size() / sentences.size()];
    sentences[i] = packer.pack_graphs({&fragment, 1}).features.columns;
  }
  return sentences;
}

class SeedConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    schema.text("model.name", name_, {"seed"});
    schema.text("model.variant", variant_, {kVariantNames.begin(), kVariantNames.end()});
    schema.integer("model.width", shape_.width, 1, 256);
    schema.integer("model.steps", shape_.steps, 1, 64);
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
    inputs_.variant =
        static_cast<Variant>(std::ranges::find(kVariantNames, variant_) - kVariantNames.begin());
  }

  InputOptions inputs() const override { return inputs_; }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    return make_seed(shape_, vocabulary_rows, seed, placement);
  }

  void pretrain(Model& model, const Packer& packer, const std::string& split,
                uint64_t seed) const override {
    if (embedding_init_ == "random") return;
    const at::Tensor table = model.parameters().table_of(model.parameters().flat());
    const at::Tensor random = table.to(at::kCPU, at::kFloat);
    const auto* const first = random.const_data_ptr<float>();
    std::vector<float> vectors(first, first + random.numel());
    train_word2vec(sentences_of(packer, split), shape_.width, shape_.embedding_std, seed, vectors);
    table.copy_(at::from_blob(vectors.data(), table.sizes()));
  }

 private:
  std::string name_ = "seed";
  std::string variant_ = "operations";
  std::string embedding_init_ = "word2vec";
  SeedShape shape_;
  InputOptions inputs_{.views = {View::semantic}, .pair_edges = true};
};

}  // namespace

std::unique_ptr<ModelConfig> make_seed_config() {
  return std::make_unique<SeedConfig>();
}

}  // namespace magnet
