#pragma once

#include "models/kernels/segments.h"

namespace magnet {

// For each set, the largest value of each column of nodes Wᵀ + b. The result is [sets, out], in the
// weights' precision.
at::Tensor linear_peaks(const at::Tensor& nodes, const at::Tensor& weight, const at::Tensor& bias,
                        const Segments& sets);

}  // namespace magnet
