#pragma once

#include <vector>

#include "models/kernels/sparse.h"

namespace magnet {

// Hˡ = ReLU(adjacency Hˡ⁻¹ Wˡᵀ) for each weight in turn, from H⁰ = x. The adjacency is symmetric.
// Returns the sum of those, or else the last.
at::Tensor convolve(const at::Tensor& x, const SparseMatrix& adjacency,
                    const std::vector<at::Tensor>& weights, bool sums_layers);

}  // namespace magnet
