#include <algorithm>

#include "base/error.h"
#include "data/semantic_variant.h"
#include "models/seed.h"
#include "models/seed_siamese.h"
#include "models/seed_start.h"

namespace magnet {
namespace {

constexpr int64_t kWidestSquareReadout = 2048;

// A variant of the semantic graphs, in which an edge at a basic block is control flow and any other
// is data flow.
class VariantReader final : public GraphReader {
 public:
  VariantReader(const Dataset& set, Variant variant)
      : GraphReader(set),
        variant_(variant),
        block_kind_(std::ranges::find(set.strings(), kBlockKind) - set.strings().begin()) {}

  int64_t node_count(uint32_t fragment, View /*view*/) const override {
    return variant_node_count(data(), fragment, variant_);
  }

  std::shared_ptr<const StoredGraph> graph(uint32_t fragment, View /*view*/) const override {
    return std::make_shared<StoredGraph>(variant_graph(data(), fragment, variant_));
  }

  int32_t edge_types() const override { return kSeedEdgeTypes / 2; }
  int32_t edge_type(const StoredGraph& within, Edge edge) const override {
    return within.kinds[edge.from] == block_kind_ || within.kinds[edge.to] == block_kind_ ? 1 : 0;
  }

 private:
  Variant variant_;
  uint32_t block_kind_;
};

class SeedConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    using enum Inherit;
    schema.text("model.name", name_, {"seed"}).inherited(always);
    schema.text("model.variant", variant_, {kVariantNames.begin(), kVariantNames.end()})
        .inherited(always);
    schema.flag("model.siamese", siamese_).inherited(always);
    schema.integer("model.width", shape_.width, 1, 256).inherited(always);
    schema.integer("model.steps", shape_.steps, 1, 64).inherited(unless_set);
    schema.integer("model.readout_width", readout_width_, 0, 8192).inherited(always);
    schema.text("model.readout_init", readout_init_, {"random", "whitened"}).inherited(unless_set);
    schema.real("model.gate_bias", shape_.gate_bias, {.low = -10, .high = 10});
    schema.real("model.attention_scale", shape_.attention_scale, kPositive).inherited(unless_set);
    schema.text("model.embedding_init", embedding_init_, {"word2vec", "random"});
    schema.real("model.embedding_std", shape_.embedding_std, kPositive);
    schema.flag("model.details", inputs_.statement_tokens).inherited(always);
    inputs_.declare(schema);
  }

  void resolve() override {
    shape_.readout_width = readout_width_ > 0 ? readout_width_ : shape_.width;
    if (readout_init_ == "whitened" && shape_.readout_width < 2) {
      throw InputError("model.readout_init=whitened needs a model.readout_width of 2 or more");
    }
    if (!siamese_ && shape_.readout_width > kWidestSquareReadout) {
      throw InputError("a model.readout_width above {} needs model.siamese=true",
                       kWidestSquareReadout);
    }
    const auto variant =
        static_cast<Variant>(std::ranges::find(kVariantNames, variant_) - kVariantNames.begin());
    inputs_.reader = [variant](const Dataset& data) {
      return std::make_unique<VariantReader>(data, variant);
    };
  }

  InputOptions inputs() const override { return siamese_ ? siamese_inputs(inputs_) : inputs_; }
  bool has_embedding() const override { return siamese_; }

  // Whitening magnifies the directions in which sums hardly vary, and rounding errors with them.
  bool trains_in_bf16() const override { return readout_init_ != "whitened"; }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    if (siamese_) return std::make_unique<SiameseSeed>(shape_, vocabulary_rows, seed, placement);
    return std::make_unique<Seed>(shape_, vocabulary_rows, seed, placement);
  }

  void pretrain(Model& model, const Vocabulary& vocabulary, std::span<const TrainingSet> sets,
                uint64_t seed, const Placement& placement) const override {
    const Packer packer(sets.front().data, vocabulary, inputs());
    const std::string& split = sets.front().split;
    if (embedding_init_ == "word2vec") {
      start_from_word2vec(model, packer, split, shape_.embedding_std, seed);
    }
    if (readout_init_ != "whitened") return;
    if (siamese_) {
      start_whitened(dynamic_cast<SiameseSeed&>(model), packer, split, placement);
    } else {
      start_whitened(dynamic_cast<Seed&>(model), packer, split, placement);
    }
  }

 private:
  std::string name_ = "seed";
  std::string variant_ = "operations";
  std::string embedding_init_ = "word2vec";
  std::string readout_init_ = "random";
  bool siamese_ = false;
  int64_t readout_width_ = 0;  // stays zero, which is what a run from before the key has
  SeedShape shape_;
  InputOptions inputs_{.views = {View::semantic}, .edges = Edges::typed};
};

}  // namespace

std::unique_ptr<ModelConfig> make_seed_config() {
  return std::make_unique<SeedConfig>();
}

}  // namespace magnet
