#pragma once

#include "models/batch.h"

namespace magnet {

// Nodes of one graph that a GCN cannot tell apart, whatever its weights: their surroundings are
// equal as far as it sees. Self-attention gives them equal results too, so one can stand for all.
// Code repeats itself, and long functions most, where attention is dearest.
struct Twins {
  // For a batch on the CPU, and a GCN with so many layers.
  Twins(const GraphBatch& batch, int64_t layers);

  // From a row for each node to a row for each class of twins, and back.
  at::Tensor merge(const at::Tensor& nodes) const;
  at::Tensor spread(const at::Tensor& classes) const;

  Segments graphs;  // over the classes, with their sizes as counts

 private:
  at::Tensor first_members_;
  at::Tensor class_of_node_;
};

}  // namespace magnet
