#pragma once

#include <ATen/core/Tensor.h>

namespace magnet {

// A sparse matrix by rows (CSR).
struct SparseMatrix {
  at::Tensor offsets;  // [rows + 1]
  at::Tensor columns;
  at::Tensor weights;  // of the dense operand's type
};

// The product with a table of weights. Both the table and the matrix's entries get gradients.
at::Tensor table_product(const SparseMatrix& matrix, const at::Tensor& table);

// With a constant, symmetric matrix the backward pass is the forward one: no sort and no atomics.
at::Tensor symmetric_product(const SparseMatrix& matrix, const at::Tensor& dense);

}  // namespace magnet
