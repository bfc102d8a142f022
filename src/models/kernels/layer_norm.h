#pragma once

#include <ATen/core/Tensor.h>

namespace magnet {

// Of each row, in the type of x. The weight and the bias have at least single precision.
at::Tensor normalise_rows(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace magnet
