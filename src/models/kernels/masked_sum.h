#pragma once

#include <ATen/core/Tensor.h>

namespace magnet {

// residual + scale · x · masks[places], for int32 `places` and `masks` whose rows are contiguous
// and start one value after each other.
at::Tensor masked_sum(const at::Tensor& residual, const at::Tensor& x, double scale,
                      const at::Tensor& masks, const at::Tensor& places);

}  // namespace magnet
