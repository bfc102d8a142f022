#include "models/bag.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.h"
#include "base/random.h"
#include "models/inputs/offset.h"
#include "models/inputs/sub_tokens.h"
#include "models/layers.h"
#include "models/model.h"

namespace magnet {
namespace {

// The sub-tokens of a syntax tree, and its runs of one to three nodes with names left out.
class BagFeatures final : public Featuriser {
 public:
  BagFeatures(const Dataset& data, int32_t first_bucket, int64_t buckets, double dropout)
      : data_(data), first_bucket_(first_bucket), buckets_(buckets), dropout_(dropout) {
    for (const std::string& text : data.strings()) {
      Word& word = words_.emplace_back();
      word.hash = hash_bytes(text);
      word.is_kind_of_name = text.ends_with("identifier") || text.starts_with("string");
      for (const std::string& piece : split_sub_tokens(text))
        word.pieces.push_back(hash_bytes(piece));
    }
  }

  void add(const Instance& instance, std::optional<uint64_t> dropout_seed,
           PackedGraphs& packed) const override {
    const auto fragment = data_.fragment(instance.fragment);
    const StoredGraph& tree = (*fragment)[static_cast<size_t>(View::ast)];
    const std::vector<int32_t> found = instance.is_altered()
                                           ? sorted_buckets(altered_graph(tree, instance, data_))
                                           : sorted_buckets(tree);
    SparseRows& features = packed.features;
    const size_t before = features.columns.size();
    for (auto first = found.begin(); first != found.end();) {
      const auto last = std::upper_bound(first, found.end(), *first);
      const bool is_only_hope = last == found.end() && features.columns.size() == before;
      if (!dropout_seed || is_only_hope ||
          Random(mix(*dropout_seed, *first)).fraction() >= dropout_) {
        features.columns.push_back(first_bucket_ + *first);
        features.weights.push_back(1 + std::log(static_cast<double>(last - first)));
      }
      first = last;
    }
    features.offsets.push_back(as_offset(features.columns.size()));
  }

 private:
  struct Word {
    uint64_t hash = 0;
    bool is_kind_of_name = false;
    std::vector<uint64_t> pieces;
  };

  std::vector<int32_t> sorted_buckets(const StoredGraph& graph) const {
    std::vector<int32_t> found;
    const auto note = [&](uint64_t hash) {
      found.push_back(static_cast<int32_t>(hash % buckets_));
    };
    std::array<uint64_t, 3> runs{};  // that end in the last node, by length
    for (size_t node = 0; node < graph.kinds.size(); ++node) {
      const Word& kind = words_[graph.kinds[node]];
      uint64_t symbol = kind.hash;
      for (uint32_t at = graph.token_offsets[node]; at < graph.token_offsets[node + 1]; ++at) {
        const Word& token = words_[graph.tokens[at]];
        std::ranges::for_each(token.pieces, note);
        if (!kind.is_kind_of_name) symbol = mix(symbol, token.hash);
      }
      runs = {mix(0, symbol), mix(runs[0], symbol), mix(runs[1], symbol)};
      std::ranges::for_each(std::span(runs).first(std::min(node + 1, runs.size())), note);
    }
    std::ranges::sort(found);
    return found;
  }

  const Dataset& data_;
  int32_t first_bucket_;
  int64_t buckets_;
  double dropout_;
  std::vector<Word> words_;
};

// Σ (1 + log count) · idf · exp(factor) · row, over a fragment's features.
class Bag final : public Model {
 public:
  Bag(int64_t rows, int64_t width, uint64_t seed, const Placement& placement)
      : Model(seed),
        activations_(placement.activations),
        embedding_(parameters(), "embedding", rows, width, 0.1),
        factor_(parameters(), "factor", rows, 1, 0),
        idf_(parameters(), "idf", rows, 1, 0) {
    parameters().freeze("idf.weight");
    parameters().place(placement);
  }

  at::Tensor encode(const GraphBatch& batch) const override {
    const at::Tensor rarity = (idf_.rows_of(batch) * factor_.rows_of(batch).exp()).squeeze(1);
    return embedding_(batch, batch.features.weights * rarity).to(activations_);
  }
  int64_t encoding_width() const override { return embedding_.width(); }

  at::Tensor embed(const at::Tensor& states, const NodeSets& /*fragments*/) const override {
    return states.to(parameters().flat().scalar_type());
  }
  int64_t embedding_width() const override { return embedding_.width(); }

  NodeBytes node_bytes() const override {
    // The one node has a fragment's features: a thousand or so, with indices and gradients.
    const int64_t bytes = (128 << 10) + 64 * embedding_.width();
    return {bytes, bytes, bytes};
  }

 private:
  bool has_own_match() const override { return false; }

  at::ScalarType activations_;
  Table embedding_, factor_, idf_;
};

class BagConfig final : public ModelConfig {
 public:
  void declare(Schema& schema) override {
    schema.text("model.name", name_, {"bag"}).inherited(Inherit::always);
    schema.integer("model.width", width_, 1, 4096).inherited(Inherit::always);
    schema.integer("model.hash_buckets", buckets_, 1, 1 << 22).inherited(Inherit::always);
    schema.real("model.token_dropout", dropout_, kShareBelowOne);
  }

  void resolve() override {}
  bool has_embedding() const override { return true; }

  InputOptions inputs() const override {
    return {.views = {View::ast},
            .edges = Edges::none,
            .hash_buckets = buckets_,
            .max_tokens = 0,
            .featuriser = [buckets = buckets_, dropout = dropout_](const Dataset& data,
                                                                   const StringRows& rows) {
              return std::make_unique<BagFeatures>(data, rows.first_bucket(), buckets, dropout);
            }};
  }

  std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                               const Placement& placement) const override {
    return std::make_unique<Bag>(vocabulary_rows, width_, seed, placement);
  }

  // Counts in how many training fragments each feature occurs.
  void pretrain(Model& model, const Vocabulary& vocabulary, std::span<const TrainingSet> sets,
                uint64_t /*seed*/, const Placement& /*placement*/) const override {
    std::vector<double> holders(vocabulary.rows(inputs()), 1);
    double fragments = 1;
    for (const TrainingSet& set : sets) {
      const Packer packer(set.data, vocabulary, inputs());
      for (const uint32_t& fragment : set.fragments) {
        const PackedGraphs packed = packer.pack_graphs(std::span(&fragment, 1));
        for (const int32_t row : packed.features.columns) ++holders[row];
        ++fragments;
      }
    }
    const Parameters& parameters = model.parameters();
    const at::Tensor idf = 1 + (fragments / at::tensor(holders, at::kDouble)).log();
    parameters.views(parameters.flat()).at("idf.weight").copy_(idf.unsqueeze(1));
  }

 private:
  std::string name_ = "bag";
  int64_t width_ = 256;
  int64_t buckets_ = 1 << 16;
  double dropout_ = 0.3;
};

}  // namespace

std::unique_ptr<ModelConfig> make_bag_config() {
  return std::make_unique<BagConfig>();
}

}  // namespace magnet
