#include "models/kernels/sparse.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

namespace magnet {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct SymmetricProduct : torch::autograd::Function<SymmetricProduct> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& dense,
                            const SparseMatrix& matrix) {
    context->save_for_backward({matrix.offsets, matrix.columns, matrix.weights});
    return sparse_product(matrix, dense.detach());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    return {sparse_product({saved[0], saved[1], saved[2]}, gradients[0].contiguous()), {}};
  }
};

}  // namespace

at::Tensor sparse_product(const SparseMatrix& matrix, const at::Tensor& dense) {
  // A weighted bag of embeddings is a CSR product, and has tuned kernels on every device and type.
  constexpr int64_t kSum = 0;
  return std::get<0>(at::embedding_bag(dense, matrix.columns, matrix.offsets, false, kSum, false,
                                       matrix.weights, /*include_last_offset=*/true));
}

at::Tensor symmetric_product(const SparseMatrix& matrix, const at::Tensor& dense) {
  return SymmetricProduct::apply(dense, matrix);
}

}  // namespace magnet
