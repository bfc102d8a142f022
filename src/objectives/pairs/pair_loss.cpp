#include "objectives/pairs/pair_loss.h"

#include <ATen/ATen.h>

#include "base/error.h"

namespace magnet {

void PairLoss::declare(Schema& schema) {
  schema.real("loss.scale", scale, kPositive);
  schema.real("loss.margin", margin, {.low = -1, .high = 1, .open_low = true, .open_high = true});
  schema.real("loss.clone_weight", clone_weight, kPositive);
  schema.real("loss.embedding_weight", embedding_weight, kNotNegative);
  schema.integer("loss.embedding_steps", embedding_steps, 0);
  schema.real("loss.matched_share", matched_share, {.high = 1, .open_low = true});
}

void PairLoss::check() const {
  if (embedding_weight > 0 || (embedding_steps == 0 && matched_share == 1)) return;
  throw InputError(
      "with loss.embedding_weight=0, pairs that are not matched teach nothing: raise it, or set "
      "loss.embedding_steps=0 and loss.matched_share=1");
}

double PairLoss::neutral_score() const {
  if (name == "contrastive") return (1 + margin) / 2;
  return name == "mse" ? 0 : margin;
}

at::Tensor PairLoss::sum(const at::Tensor& scores, const at::Tensor& labels) const {
  const auto losses = [&](int64_t reduction) {
    if (name == "mse") return at::mse_loss(scores, 2 * labels - 1, reduction);
    if (name == "logistic") {
      return at::binary_cross_entropy_with_logits(scale * (scores - margin), labels, {}, {},
                                                  reduction);
    }
    const at::Tensor each =
        labels * (1 - scores).square() + (1 - labels) * (scores - margin).relu().square();
    return reduction == at::Reduction::Sum ? each.sum() : each;
  };
  if (clone_weight == 1) return losses(at::Reduction::Sum);
  return (losses(at::Reduction::None) * (1 + (clone_weight - 1) * labels)).sum();
}

}  // namespace magnet
