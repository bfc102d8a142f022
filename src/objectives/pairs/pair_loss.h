#pragma once

#include <string>

#include "base/schema.h"

namespace at {
class Tensor;
}

namespace magnet {

// The `loss` section of a config, for labelled pairs.
struct PairLoss {
  std::string name = "mse";
  // The logistic loss takes scale * (score - margin) as the log-odds of a clone. The contrastive
  // one pulls clones to 1, and pushes other pairs down to the margin and no further.
  double scale = 10;
  double margin = 0.5;
  double clone_weight = 1;  // of a clone's loss, beside that of another pair

  // Each pair adds this much of the same loss on the cosine of its two embeddings.
  double embedding_weight = 0;
  // Matching is the dear part, so it can be left out of the first steps, and kept to a share of the
  // pairs afterwards.
  int64_t embedding_steps = 0;
  double matched_share = 1;

  void declare(Schema& schema);
  // Throws InputError if the keys contradict each other.
  void check() const;

  // Summed over the pairs, so that parts from several ranks add up. Labels are 0 or 1.
  at::Tensor sum(const at::Tensor& scores, const at::Tensor& labels) const;

  // The score at which both labels cost the same.
  double neutral_score() const;
};

}  // namespace magnet
