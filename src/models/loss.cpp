#include "models/loss.h"

#include <ATen/ATen.h>

namespace magnet {

void Loss::declare(Schema& schema) {
  schema.text("loss.name", name, {"mse", "logistic"});
  schema.real("loss.scale", scale, kPositive);
  schema.real("loss.margin", margin, {.low = -1, .high = 1, .open_low = true, .open_high = true});
}

at::Tensor Loss::sum(const at::Tensor& scores, const at::Tensor& labels) const {
  if (name == "mse") return at::mse_loss(scores, 2 * labels - 1, at::Reduction::Sum);
  return at::binary_cross_entropy_with_logits(scale * (scores - margin), labels, {}, {},
                                              at::Reduction::Sum);
}

}  // namespace magnet
