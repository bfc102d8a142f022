#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "eval/loaded_model.h"
#include "scan/inventory.h"

namespace magnet::scan {

using FunctionPair = std::pair<const Function*, const Function*>;

// Asks the model about functions, unless the cache has its answer. Its methods are collectives.
class Appraiser {
 public:
  Appraiser(const LoadedModel& model, const ScoringOptions& scoring, Cache& cache)
      : model_(model), scoring_(scoring), cache_(cache) {}

  bool has_embedding() const { return model_.detector.config->has_embedding(); }
  bool scores_by_cosine() const { return !model_.detector.model->matches(); }
  bool reads(Language language) const;

  // A vector of length one for each, or an empty one for a function that has no graphs. If the
  // model has no embedding, it is the function's shape.
  std::vector<std::span<const float>> embed(const std::vector<const Function*>& functions);

  // Of functions that have vectors.
  std::vector<float> score(const std::vector<FunctionPair>& pairs);

  size_t embedded() const { return embedded_; }
  size_t scored() const { return scored_; }

 private:
  void add_vectors(std::span<const Function* const> missing);
  std::vector<float> cosines_of(const std::vector<FunctionPair>& pairs) const;
  void add_scores(std::span<const FunctionPair> missing);
  // Gives `graphs_` these functions' graphs, unless it has them.
  void draw(std::vector<const Function*> functions);
  Packer packer() const;

  const LoadedModel& model_;
  ScoringOptions scoring_;
  Cache& cache_;
  std::optional<Dataset> graphs_;
  std::unordered_map<uint64_t, uint32_t> fragment_of_;  // by key
  size_t embedded_ = 0;
  size_t scored_ = 0;
};

}  // namespace magnet::scan
