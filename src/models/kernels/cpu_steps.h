#pragma once

// CPU kernels on whole, contiguous tensors, without autograd. Several functions are made of them.

#include "models/kernels/sparse.h"

namespace magnet {

// x Wᵀ + b, where `bias` may be undefined.
at::Tensor cpu_linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                      bool relu);

// For the gradient `d_y` of that sum: those of x, the weight and the bias, as autograd wants them.
std::vector<at::Tensor> cpu_linear_backward(const at::Tensor& x, const at::Tensor& weight,
                                            const at::Tensor& bias, const at::Tensor& d_y);

// plus + matrix × from, and zero wherever `gate` is not positive. Any of the three may be
// undefined, but not both terms.
at::Tensor cpu_spread(const SparseMatrix& matrix, const at::Tensor& from,
                      const at::Tensor& plus = {}, const at::Tensor& gate = {});

// plus + scale · x · tape[places[row] + column], where `plus` and `tape` may be undefined.
at::Tensor cpu_blend(const at::Tensor& plus, const at::Tensor& x, double scale = 1,
                     const at::Tensor& tape = {}, const at::Tensor& places = {});

}  // namespace magnet
