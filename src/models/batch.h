#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/inputs/packing.h"
#include "models/kernels/messages.h"
#include "models/kernels/segments.h"
#include "models/kernels/sparse.h"
#include "runtime/placement.h"

namespace magnet {

// PackedGraphs on a device.
struct GraphBatch {
  SparseMatrix features;
  SparseMatrix adjacency;
  Segments graphs;
  at::Tensor dropout_masks;  // undefined for no dropout
};

// Runs of nodes that are pooled into one vector each.
struct NodeSets {
  Segments nodes;
  Segments single_rows;  // one row for each set
};

// PackedPairs on a device. The nodes of all first sides come before those of all second sides.
struct PairBatch {
  Sources sources;
  int64_t first_side_rows = 0;
  Segments graphs;
  Segments partner_graphs;  // `graphs` once the two halves have changed places
  EdgeBatch edges;          // undefined unless the model asks for them
  NodeSets sides;           // all views of one side of one pair
};

// On CUDA the copies are pinned and asynchronous. Any thread may call these.
GraphBatch upload(const PackedGraphs& packed, const Placement& placement);
PairBatch upload(const PackedPairs& packed, const Placement& placement);
Segments upload_segments(std::vector<int32_t> offsets, at::Device device);
NodeSets upload_sets(std::vector<int32_t> offsets, at::Device device);

// As int64.
at::Tensor upload_indices(const std::vector<int32_t>& indices, at::Device device);

// 1 for a clone and 0 for any other pair.
at::Tensor upload_labels(std::span<const Pair> pairs, const Placement& placement);

}  // namespace magnet
