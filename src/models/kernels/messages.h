#pragma once

#include "models/kernels/segments.h"

namespace magnet {

// TypedEdges on a device, as int32.
struct EdgeBatch {
  at::Tensor offsets, sources, types;
};

// For each node i, Σ ReLU(ends[i, :width] + ends[j, width:] + by_type[t]) over its edges j → i of
// type t. That is a ReLU layer over target, source and edge whose products were taken once a node.
// `by_type` is [types, width] in at least single precision, and no edge leaves its graph.
at::Tensor sum_messages(const at::Tensor& ends, const at::Tensor& by_type, const EdgeBatch& edges,
                        const Segments& graphs);

// The same from ATen's operations, for any device.
at::Tensor gather_messages(const at::Tensor& ends, const at::Tensor& by_type,
                           const EdgeBatch& edges);

}  // namespace magnet
