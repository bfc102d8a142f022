#include "models/batch.h"

#include <numeric>

#include "models/kernels/gather.h"

namespace magnet {
namespace {

SparseMatrix upload_matrix(const SparseRows& rows, at::Device device, at::ScalarType type) {
  return {upload_int32(rows.offsets, device), upload_int32(rows.columns, device),
          upload_reals(rows.weights, device, type)};
}

InteriorBatch upload_interior(const Interior& interior, const Placement& placement) {
  const at::Device device = placement.device;
  return {upload_matrix(interior.nodes, device, placement.weights()),
          upload(interior.edges, placement),
          upload_segments(interior.node_offsets, device),
          upload_indices(interior.roles, device),
          upload_indices(interior.spelt_terms, device),
          upload_indices(interior.spelt_places, device),
          upload_reals(interior.spelt_values, device, placement.weights())};
}

}  // namespace

at::Tensor nodes_of_pairs(const at::Tensor& states, const PairBatch& batch) {
  return gather_rows(states, batch.sources.rows, batch.sources.repeat);
}

NodeSets upload_sets(std::vector<int32_t> offsets, at::Device device) {
  std::vector<int32_t> single_rows(offsets.size());
  std::iota(single_rows.begin(), single_rows.end(), 0);
  return {upload_segments(std::move(offsets), device),
          upload_segments(std::move(single_rows), device)};
}

GraphBatch empty_batch(std::vector<int32_t> graph_offsets, const Placement& placement) {
  GraphBatch batch;
  batch.graphs = upload_segments(std::move(graph_offsets), placement.device);
  batch.attention = AttentionPlan::within(batch.graphs, placement.groups_attention);
  return batch;
}

GraphBatch upload(const PackedGraphs& packed, const Placement& placement) {
  const at::Device device = placement.device;
  GraphBatch batch = empty_batch(packed.graph_offsets, placement);
  batch.features = upload_matrix(packed.features, device, placement.weights());
  batch.adjacency = upload_matrix(packed.adjacency, device, placement.activations);
  if (!packed.dropout_masks.empty())
    batch.dropout_masks = upload_int32(packed.dropout_masks, device);
  if (!packed.interior.nodes.columns.empty())
    batch.interior = upload_interior(packed.interior, placement);
  return batch;
}

PairBatch upload(const PackedPairs& packed, const Placement& placement) {
  const at::Device device = placement.device;
  const Segments graphs = upload_segments(packed.graph_offsets, device);
  const int64_t count = graphs.count();
  Stretches encoded;
  std::vector<int32_t> key_starts, sides;
  for (int64_t graph = 0; graph < count; ++graph) {
    encoded.add(packed.encoded_starts[graph], graphs.length(graph));
    key_starts.push_back(packed.encoded_starts[(graph + count / 2) % count]);
  }
  const int64_t views = count / static_cast<int64_t>(2 * packed.pairs);
  for (int64_t graph = 0; graph <= count; graph += views) sides.push_back(graphs.offsets[graph]);

  return {.sources = {encoded.rows(device), packed.encoded_starts, std::move(key_starts),
                      packed.repeats_fragments},
          .graphs = graphs,
          .attention = AttentionPlan::across_halves(graphs, placement.groups_attention),
          .edges = {},
          .sides = upload_sets(std::move(sides), device)};
}

EdgeBatch upload(const TypedEdges& edges, const Placement& placement) {
  return {upload_int32(edges.offsets, placement.device),
          upload_int32(edges.sources, placement.device),
          upload_int32(edges.types, placement.device)};
}

at::Tensor upload_labels(std::span<const Pair> pairs, const Placement& placement) {
  std::vector<double> labels;
  for (const Pair& pair : pairs) labels.push_back(pair.clone ? 1 : 0);
  return upload_reals(labels, placement.device, placement.weights());
}

}  // namespace magnet
