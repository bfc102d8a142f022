#include "models/batch.h"

#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>

#include <algorithm>
#include <numeric>

namespace magnet {
namespace {

// Converts with a plain loop: an ATen copy would start a team of threads beside the caller's.
template <class Stored, class Given>
at::Tensor upload_as(const std::vector<Given>& values, at::Device device) {
  const c10::DeviceGuard guard(device);
  const at::Tensor host =
      at::empty({std::ssize(values)}, at::dtype<Stored>().pinned_memory(device.is_cuda()));
  std::ranges::copy(values, host.template data_ptr<Stored>());
  return host.to(device, /*non_blocking=*/true);
}

at::Tensor upload_reals(const std::vector<double>& values, at::Device device, at::ScalarType type) {
  if (type == at::kBFloat16) return upload_as<at::BFloat16>(values, device);
  return type == at::kDouble ? upload_as<double>(values, device) : upload_as<float>(values, device);
}

SparseMatrix upload_matrix(const SparseRows& rows, at::Device device, at::ScalarType type) {
  return {upload_as<int32_t>(rows.offsets, device), upload_as<int32_t>(rows.columns, device),
          upload_reals(rows.weights, device, type)};
}

}  // namespace

Segments upload_segments(std::vector<int32_t> offsets, at::Device device) {
  Segments segments{std::move(offsets), {}, 0};
  for (int64_t i = 0; i < segments.count(); ++i) {
    segments.longest =
        std::max<int64_t>(segments.longest, segments.offsets[i + 1] - segments.offsets[i]);
  }
  segments.device_offsets = upload_as<int32_t>(segments.offsets, device);
  return segments;
}

NodeSets upload_sets(std::vector<int32_t> offsets, at::Device device) {
  std::vector<int32_t> single_rows(offsets.size());
  std::iota(single_rows.begin(), single_rows.end(), 0);
  return {upload_segments(std::move(offsets), device),
          upload_segments(std::move(single_rows), device)};
}

GraphBatch upload(const PackedGraphs& packed, const Placement& placement) {
  const at::Device device = placement.device;
  return {upload_matrix(packed.features, device, placement.weights()),
          upload_matrix(packed.adjacency, device, placement.activations),
          upload_segments(packed.graph_offsets, device),
          packed.dropout_masks.empty() ? at::Tensor()
                                       : upload_as<int32_t>(packed.dropout_masks, device)};
}

PairBatch upload(const PackedPairs& packed, const Placement& placement) {
  const std::vector<int32_t>& offsets = packed.graph_offsets;
  const size_t graphs = offsets.size() - 1;
  const size_t views = graphs / (2 * packed.pairs);

  const at::Device device = placement.device;
  Sources sources{upload_indices(packed.rows, device), {}, {}, packed.repeats_fragments};
  std::vector<int32_t> partners = {0};
  for (size_t graph = 0; graph < graphs; ++graph) {
    const size_t partner = (graph + graphs / 2) % graphs;
    partners.push_back(partners.back() + offsets[partner + 1] - offsets[partner]);
    sources.query_starts.push_back(packed.rows[offsets[graph]]);
    sources.key_starts.push_back(packed.rows[offsets[partner]]);
  }
  std::vector<int32_t> sides;
  for (size_t graph = 0; graph <= graphs; graph += views) sides.push_back(offsets[graph]);

  EdgeBatch edges;
  if (packed.edges.offsets.size() > 1) {
    edges = {upload_as<int32_t>(packed.edges.offsets, device),
             upload_as<int32_t>(packed.edges.sources, device),
             upload_as<int32_t>(packed.edges.types, device)};
  }

  return {.sources = std::move(sources),
          .first_side_rows = offsets[graphs / 2],
          .graphs = upload_segments(offsets, device),
          .partner_graphs = upload_segments(std::move(partners), device),
          .edges = std::move(edges),
          .sides = upload_sets(std::move(sides), device)};
}

at::Tensor upload_indices(const std::vector<int32_t>& indices, at::Device device) {
  return upload_as<int64_t>(indices, device);
}

at::Tensor upload_labels(std::span<const Pair> pairs, const Placement& placement) {
  std::vector<double> labels;
  for (const Pair& pair : pairs) labels.push_back(pair.clone ? 1 : 0);
  return upload_reals(labels, placement.device, placement.weights());
}

}  // namespace magnet
