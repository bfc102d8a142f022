#include "models/general/config.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "base/error.h"
#include "models/feeder.h"
#include "models/general/features.h"
#include "models/general/network.h"

namespace magnet {
namespace {

// Spread evenly over the set.
std::vector<uint32_t> sample_of(const TrainingSet& set, size_t most) {
  std::vector<uint32_t> sample(std::min(most, set.fragments.size()));
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = set.fragments[i * set.fragments.size() / sample.size()];
  return sample;
}

// 1 - log of the share of the sampled fragments that have each row.
at::Tensor rarities(std::span<const TrainingSet> sets, const Vocabulary& vocabulary,
                    const InputOptions& inputs) {
  constexpr size_t kSampledOneIn = 8, kLeastSampled = 2048, kMostSampled = 1 << 16;
  std::vector<double> holders(vocabulary.rows(inputs), 1), last_holder(holders.size());
  double fragments = 1;
  for (const TrainingSet& set : sets) {
    const Packer packer(set.data, vocabulary, inputs);
    const size_t count =
        std::clamp(set.fragments.size() / kSampledOneIn, kLeastSampled, kMostSampled);
    for (const uint32_t& fragment : sample_of(set, count)) {
      ++fragments;
      for (const int32_t row : packer.pack_graphs(std::span(&fragment, 1)).features.columns) {
        if (std::exchange(last_holder[row], fragments) != fragments) ++holders[row];
      }
    }
  }
  holders[0] = 1;  // stands for many words, each of them rare
  return 1 + (fragments / at::tensor(holders, at::kDouble)).log();
}

// Peaks are large in every fragment, so without this as a bias all cosines would start near 1.
at::Tensor mean_peaks(const general::Network& network, std::span<const TrainingSet> sets,
                      const Vocabulary& vocabulary, const InputOptions& inputs,
                      const Placement& placement) {
  constexpr size_t kSampled = 128;
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> peaks;
  for (const TrainingSet& set : sets) {
    const Packer packer(set.data, vocabulary, inputs);
    const Feeder feeder(packer, placement);
    for (const uint32_t& fragment : sample_of(set, kSampled))
      peaks.push_back(network.peaks(feeder.graphs(std::span(&fragment, 1)).interior));
  }
  return at::cat(peaks).mean(0);
}

class GeneralConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    using enum Inherit;
    schema.text("model.name", name_, {"general"}).inherited(always);
    schema.list("model.views", views_, {"ast", "cfg", "dfg"}).inherited(unless_set);
    schema.integer("model.width", shape_.width, 1, 4096).inherited(always);
    schema.integer("model.layers", shape_.layers, 0, 64).inherited(always);
    schema.integer("model.readout_width", shape_.graph_width, 0, 8192).inherited(always);
    schema.integer("model.bag_width", shape_.bag_width, 0, 4096).inherited(always);
    schema.integer("model.lexical_width", shape_.lexical_width, 0, 8192).inherited(unless_set);
    schema.real("model.lexical_floor", shape_.lexical_floor, kShare).inherited(unless_set);
    schema.integer("model.hash_buckets", features_.buckets, 1, 1 << 22).inherited(always);
    schema.integer("model.min_count", min_count_, 1);
    schema.integer("model.max_words", max_words_, 1, 1 << 22);
    schema.real("model.token_dropout", features_.token_dropout, kShareBelowOne);
    schema.real("model.bag_dropout", features_.bag_dropout, kShareBelowOne);
    schema.real("model.rename_share", features_.rename_share, kShare);
  }

  void resolve() override {
    if (std::ranges::count(views_, "ast") == 0)
      throw InputError("model.views needs ast, to which this model adds the edges of the others");
    if (shape_.graph_width + shape_.bag_width + shape_.lexical_width == 0) {
      throw InputError(
          "one of model.readout_width, model.bag_width and model.lexical_width must be above 0");
    }
    features_.flows.clear();
    if (std::ranges::count(views_, "cfg") > 0) features_.flows.push_back(View::cfg);
    if (std::ranges::count(views_, "dfg") > 0) features_.flows.push_back(View::dfg);
    features_.lexical_width = std::max<int64_t>(1, shape_.lexical_width);
  }

  bool has_embedding() const override { return true; }

  InputOptions inputs() const override {
    return {.views = {View::ast},
            .edges = Edges::none,
            .sub_tokens = true,
            .hash_buckets = features_.buckets,
            .min_count = min_count_,
            .max_tokens = max_words_,
            .featuriser = [options = features_](const Dataset& data, const StringRows& rows) {
              return general::make_featuriser(data, rows, options);
            }};
  }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    return std::make_unique<general::Network>(shape_, vocabulary_rows, seed, placement);
  }

  void pretrain(Model& model, const Vocabulary& vocabulary, std::span<const TrainingSet> sets,
                uint64_t /*seed*/, const Placement& placement) const override {
    const NamedTensors weights = model.parameters().views(model.parameters().flat());
    weights.at("idf.weight").copy_(rarities(sets, vocabulary, inputs()).unsqueeze(1));
    if (shape_.graph_width == 0) return;
    const auto& network = dynamic_cast<const general::Network&>(model);
    weights.at("peaks.bias").sub_(mean_peaks(network, sets, vocabulary, inputs(), placement));
  }

 private:
  std::string name_ = "general";
  Schema::Words views_ = {"ast", "cfg", "dfg"};
  general::Shape shape_;
  general::FeatureOptions features_;
  int64_t min_count_ = 10;
  int64_t max_words_ = 18'000;
};

}  // namespace

std::unique_ptr<ModelConfig> make_general_config() {
  return std::make_unique<GeneralConfig>();
}

}  // namespace magnet
