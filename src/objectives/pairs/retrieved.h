#pragma once

#include "data/samplers/sampler.h"
#include "objectives/objective.h"

namespace magnet {

// The pairs that an embedding gets wrong, for a second stage to learn from. Each fragment meets the
// nearest ones of other classes, and as many of its own class at random.
class RetrievedPairs final : public Sampler {
 public:
  RetrievedPairs(const Lesson& lesson, int64_t negatives)
      : lesson_(lesson), negatives_(negatives) {}

  // Finds them with this model's embedding. A collective.
  void retrieve(const Model& model, const Runtime& runtime, const ScoringOptions& scoring);

  // A row for each fragment: itself, its classmates, and then its negatives. The model moves on, so
  // a checkpoint must keep them.
  const at::Tensor& table() const { return table_; }
  void restore(const at::Tensor& table) { table_ = table; }

  uint64_t count() const { return table_.size(0) * 2 * negatives_; }

  // A fragment's pairs stay together, so that it is encoded once.
  std::vector<Pair> read(uint64_t epoch, uint64_t first, uint64_t count) override;

 private:
  Lesson lesson_;
  int64_t negatives_;
  at::Tensor table_;  // fp64, which holds any index exactly
  std::optional<uint64_t> ordered_epoch_;
  std::vector<uint32_t> order_;
};

}  // namespace magnet
