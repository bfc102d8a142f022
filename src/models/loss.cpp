#include "models/loss.h"

#include <ATen/ATen.h>

#include "base/error.h"

namespace magnet {

void Loss::declare(Schema& schema) {
  schema.text("loss.name", name, {"mse", "logistic", "contrastive"});
  schema.real("loss.scale", scale, kPositive);
  schema.real("loss.margin", margin, {.low = -1, .high = 1, .open_low = true, .open_high = true});
  schema.real("loss.embedding_weight", embedding_weight, kNotNegative);
  schema.integer("loss.embedding_steps", embedding_steps, 0);
  schema.real("loss.matched_share", matched_share, {.high = 1, .open_low = true});
}

void Loss::check() const {
  if (embedding_weight > 0 || (embedding_steps == 0 && matched_share == 1)) return;
  throw InputError(
      "with loss.embedding_weight=0, pairs that are not matched teach nothing: raise it, or set "
      "loss.embedding_steps=0 and loss.matched_share=1");
}

double Loss::neutral_score() const {
  if (name == "contrastive") return (1 + margin) / 2;
  return name == "mse" ? 0 : margin;
}

at::Tensor Loss::sum(const at::Tensor& scores, const at::Tensor& labels) const {
  if (name == "mse") return at::mse_loss(scores, 2 * labels - 1, at::Reduction::Sum);
  if (name == "contrastive") {
    return (labels * (1 - scores).square() + (1 - labels) * (scores - margin).relu().square())
        .sum();
  }
  return at::binary_cross_entropy_with_logits(scale * (scores - margin), labels, {}, {},
                                              at::Reduction::Sum);
}

}  // namespace magnet
