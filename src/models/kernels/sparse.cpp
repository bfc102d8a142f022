#include "models/kernels/sparse.h"

#include <ATen/ATen.h>

#include "models/kernels/cpu_launch.h"

namespace magnet {
namespace {

at::Tensor bag_product(const SparseMatrix& matrix, const at::Tensor& dense) {
  // A weighted bag of embeddings is a CSR product, and has tuned kernels on every device and type.
  constexpr int64_t kSum = 0;
  return std::get<0>(at::embedding_bag(dense, matrix.columns, matrix.offsets, false, kSum, false,
                                       matrix.weights, /*include_last_offset=*/true));
}

// ATen's backward pass fills a whole table with zeros, to write a few of its rows.
struct CpuTableProduct : torch::autograd::Function<CpuTableProduct> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& table,
                            const at::Tensor& weights, const SparseMatrix& matrix) {
    context->save_for_backward({matrix.offsets, matrix.columns, weights, table});
    return bag_product({matrix.offsets, matrix.columns, weights.detach()}, table.detach());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor d_rows = gradients[0].contiguous();
    const GradientSink d_table(saved[3].requires_grad() ? saved[3] : at::Tensor());
    const at::Tensor d_weights = saved[2].requires_grad() ? at::empty_like(saved[2]) : at::Tensor();
    kernels_for(d_rows).scatter({.rows = d_rows.size(0),
                                 .width = d_rows.size(1),
                                 .offsets = saved[0].const_data_ptr<int32_t>(),
                                 .columns = saved[1].const_data_ptr<int32_t>(),
                                 .weights = address(saved[2]),
                                 .from = address(d_rows),
                                 .table = address(d_table.buffer),
                                 .values = address(saved[3]),
                                 .d_weights = address(d_weights)});
    return {d_table.for_autograd, d_weights, {}};
  }
};

struct SymmetricProduct : torch::autograd::Function<SymmetricProduct> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& dense,
                            const SparseMatrix& matrix) {
    context->save_for_backward({matrix.offsets, matrix.columns, matrix.weights});
    return bag_product(matrix, dense.detach());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    return {bag_product({saved[0], saved[1], saved[2]}, gradients[0].contiguous()), {}};
  }
};

}  // namespace

at::Tensor table_product(const SparseMatrix& matrix, const at::Tensor& table) {
  TORCH_CHECK(table.dtype() == real_options(table).dtype());
  return table.is_cpu() ? CpuTableProduct::apply(table, matrix.weights.contiguous(), matrix)
                        : bag_product(matrix, table);
}

at::Tensor symmetric_product(const SparseMatrix& matrix, const at::Tensor& dense) {
  return SymmetricProduct::apply(dense, matrix);
}

}  // namespace magnet
