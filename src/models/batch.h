#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/inputs/packing.h"
#include "models/kernels/attention_plan.h"
#include "models/kernels/messages.h"
#include "models/kernels/sparse.h"
#include "models/kernels/upload.h"
#include "runtime/placement.h"

namespace magnet {

// An Interior on a device.
struct InteriorBatch {
  SparseMatrix nodes;
  EdgeBatch edges;
  Segments fragments;
  at::Tensor roles, spelt_terms, spelt_places, spelt_values;
};

// PackedGraphs on a device.
struct GraphBatch {
  SparseMatrix features;
  SparseMatrix adjacency;
  Segments graphs;
  AttentionPlan attention;   // of each graph to itself
  at::Tensor dropout_masks;  // undefined for no dropout
  InteriorBatch interior;    // undefined unless the model's featuriser gives one
};

// Runs of nodes that are pooled into one vector each.
struct NodeSets {
  Segments nodes;
  Segments single_rows;  // one row for each set
};

// PackedPairs on a device. The nodes of all first sides come before those of all second sides.
struct PairBatch {
  Sources sources;
  Segments graphs;
  AttentionPlan attention;  // of each graph to the same view of the pair's other side
  EdgeBatch edges;          // undefined unless the model asks for them
  NodeSets sides;           // all views of one side of one pair
};

// Each side's rows of the encoded `states`, in the order of the batch.
at::Tensor nodes_of_pairs(const at::Tensor& states, const PairBatch& batch);

// Like those of kernels/upload.h, these never wait for the device, and any thread may call them.
GraphBatch upload(const PackedGraphs& packed, const Placement& placement);
PairBatch upload(const PackedPairs& packed, const Placement& placement);
EdgeBatch upload(const TypedEdges& edges, const Placement& placement);
NodeSets upload_sets(std::vector<int32_t> offsets, at::Device device);

// With its graphs and their attention, but nothing of their nodes yet.
GraphBatch empty_batch(std::vector<int32_t> graph_offsets, const Placement& placement);

// 1 for a clone and 0 for any other pair.
at::Tensor upload_labels(std::span<const Pair> pairs, const Placement& placement);

}  // namespace magnet
