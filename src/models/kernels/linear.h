#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace magnet {

enum class Activation : uint8_t { none, relu };

// x Wᵀ + b in the type of x, [rows, in]. The weight and the bias, which may be undefined, have at
// least single precision.
at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  Activation activation);

}  // namespace magnet
