#pragma once

#include <optional>
#include <span>
#include <vector>

#include "objectives/objective.h"

namespace magnet {

// A rank's share of a step whose loss depends on embeddings alone. Ranks make unequal numbers of
// passes, and so cannot gather inside one. Each embeds its whole share, all gather once and take
// the loss's gradient by the embeddings, and each pushes its part of that back pass by pass. Memory
// then bounds a pass, never the batch.
class EmbeddingWork : public Work {
 public:
  // `instances` are those of all ranks.
  EmbeddingWork(std::span<const Instance> instances, const Lesson& lesson, const PassLimits& limits,
                std::optional<uint64_t> dropout_seed);

  LossSum descend(Descent& descent) const final;

 private:
  struct Part {
    TrainingGraphs graphs;
    NodeSets instances;
    at::Tensor places;  // in the batch
    PassSize size;
  };

  // Leaves the gradient of the whole batch's loss with the leaf `units`, which has each instance's
  // embedding at length one.
  virtual LossSum descend_to(const at::Tensor& units, Descent& descent) const = 0;

  static at::Tensor embed(const Part& pass, Descent& descent);

  int64_t count_;
  std::vector<Part> passes_;
  size_t first_kept_ = 0;  // from this pass on, the activations wait for the backward pass
};

}  // namespace magnet
