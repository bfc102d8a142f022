#pragma once

#include <ATen/core/Tensor.h>

namespace magnet {

// A square matrix for `linear`, after which the cosine discounts each direction by how much clones
// differ in it, and ignores what all code has in common. Row i of `firsts` is a clone of row i of
// `seconds`; their lengths do not matter. The result is in fp64 on the CPU, at no particular scale.
//
// It sees no pair that is not a clone, so it cannot learn to tell the training classes apart at the
// cost of others. Speaker verification knows this as within-class covariance normalisation.
at::Tensor whitening_map(const at::Tensor& firsts, const at::Tensor& seconds);

}  // namespace magnet
