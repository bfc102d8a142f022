#pragma once

#include <optional>

#include "models/kernels/segments.h"
#include "models/kernels/sparse.h"

namespace magnet {

// Nodes of one graph that have the same features and the same surroundings, as far as a GCN sees.
// They leave it with the same state, whatever its weights, so one row can stand for all of them.
// Code repeats itself, and long functions most, where attention is dearest.
//
// Attention and layers that take each row alone keep them equal. Dropout, or anything else that
// tells nodes apart by their place, ends it.
class EqualNodes {
 public:
  // Only a CPU's attention can weight a key.
  static bool are_merged_on(at::Device device) { return device.is_cpu(); }

  // For a GCN with so many layers. Empty on a device that does not merge them.
  static std::optional<EqualNodes> find(const SparseMatrix& features, const SparseMatrix& adjacency,
                                        const Segments& graphs, int64_t layers);

  // Among the `rows` of `states`, by their values. Empty if too few are equal to pay for merging,
  // and where gradients are kept, which would all go to one node of a class.
  static std::optional<EqualNodes> find(const at::Tensor& states, const at::Tensor& rows,
                                        const Segments& graphs);

  // From a row for each node to a row for each class of equal ones, and back.
  at::Tensor merge(const at::Tensor& nodes) const;
  at::Tensor spread(const at::Tensor& classes) const;

  // Over the classes, with their sizes as counts.
  const Segments& graphs() const { return graphs_; }

 private:
  EqualNodes(const std::vector<uint64_t>& colours, const Segments& graphs);

  Segments graphs_;
  at::Tensor first_members_;
  at::Tensor class_of_node_;
};

}  // namespace magnet
