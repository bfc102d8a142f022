#pragma once

#include <ATen/core/Tensor.h>

namespace magnet {

// Of some anchors with all instances of the step. Each tensor is [anchors, instances].
struct Cosines {
  at::Tensor values;
  at::Tensor positives;  // bool. Each anchor has some, and is not one of them
  at::Tensor negatives;  // bool. An anchor may have none

  // [anchors, 1]. With nothing to take, the first two give a number far below any other.
  static at::Tensor log_sum_exp(const at::Tensor& terms, const at::Tensor& among);
  static at::Tensor largest(const at::Tensor& terms, const at::Tensor& among);
  static at::Tensor mean(const at::Tensor& terms, const at::Tensor& among);

  // For each anchor, the mean cross-entropy of picking a positive from among it and the negatives.
  at::Tensor infonce(double temperature) const;
};

}  // namespace magnet
