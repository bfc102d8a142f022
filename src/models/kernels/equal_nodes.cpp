#include "models/kernels/equal_nodes.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <bit>
#include <span>

#include "base/hash.h"
#include "base/random.h"
#include "models/kernels/gather.h"
#include "models/kernels/upload.h"

namespace magnet {
namespace {

std::span<const int32_t> row_of(const int32_t* offsets, const int32_t* columns, size_t row) {
  return {columns + offsets[row], columns + offsets[row + 1]};
}

// Weisfeiler-Lehman refinement, in 64-bit hashes. Degrees count, as they scale the messages.
std::vector<uint64_t> colours_of(const SparseMatrix& features, const SparseMatrix& adjacency,
                                 int64_t rounds) {
  std::vector<uint64_t> colours(features.offsets.numel() - 1);
  const auto* offsets = features.offsets.const_data_ptr<int32_t>();
  const auto* columns = features.columns.const_data_ptr<int32_t>();
  const at::Tensor single = features.weights.to(at::kFloat);
  const auto* const weights = single.const_data_ptr<float>();
  for (size_t node = 0; node < colours.size(); ++node) {
    for (int32_t at = offsets[node]; at < offsets[node + 1]; ++at) {
      const uint64_t weight = std::bit_cast<uint32_t>(weights[at]);
      colours[node] = mix(colours[node], weight << 32 | columns[at]);
    }
  }
  offsets = adjacency.offsets.const_data_ptr<int32_t>();
  columns = adjacency.columns.const_data_ptr<int32_t>();
  std::vector<uint64_t> messages(colours.size());
  for (int64_t round = 0; round < rounds; ++round) {
    for (size_t node = 0; node < colours.size(); ++node) {
      messages[node] = mix(colours[node], row_of(offsets, columns, node).size());
    }
    for (size_t node = 0; node < colours.size(); ++node) {
      uint64_t sum = 0;
      for (const int32_t neighbour : row_of(offsets, columns, node)) sum += messages[neighbour];
      colours[node] = mix(messages[node], sum);
    }
  }
  return colours;
}

}  // namespace

std::optional<EqualNodes> EqualNodes::find(const SparseMatrix& features,
                                           const SparseMatrix& adjacency, const Segments& graphs,
                                           int64_t layers) {
  if (!are_merged_on(features.columns.device())) return std::nullopt;
  return EqualNodes(colours_of(features, adjacency, layers), graphs);
}

std::optional<EqualNodes> EqualNodes::find(const at::Tensor& states, const at::Tensor& rows,
                                           const Segments& graphs) {
  if (!are_merged_on(states.device()) || at::GradMode::is_enabled()) return std::nullopt;
  TORCH_CHECK(states.is_contiguous());
  const auto* const first = static_cast<const char*>(states.const_data_ptr());
  const size_t bytes = states.size(1) * states.element_size();
  std::vector<uint64_t> colours;
  colours.reserve(rows.numel());
  for (const int64_t row : std::span(rows.const_data_ptr<int64_t>(), rows.numel()))
    colours.push_back(hash_bytes({first + row * bytes, bytes}));
  EqualNodes equal(colours, graphs);
  constexpr double kMostKept = 0.98;
  if (equal.graphs_.offsets.back() > kMostKept * graphs.offsets.back()) return std::nullopt;
  return equal;
}

EqualNodes::EqualNodes(const std::vector<uint64_t>& colours, const Segments& graphs) {
  std::vector<int32_t> first_members, class_of_node, counts;
  std::vector<int32_t> offsets = {0};
  constexpr int32_t kFree = -1;
  std::vector<int32_t> slots;  // an open hash table of classes, which allocates nothing for each
  for (int64_t graph = 0; graph < graphs.count(); ++graph) {
    slots.assign(std::bit_ceil<size_t>(size_t{2} * graphs.length(graph)), kFree);
    for (int32_t node = graphs.offsets[graph]; node < graphs.offsets[graph + 1]; ++node) {
      size_t slot = colours[node] & (slots.size() - 1);
      while (slots[slot] != kFree && colours[first_members[slots[slot]]] != colours[node])
        slot = (slot + 1) & (slots.size() - 1);
      if (slots[slot] == kFree) {
        slots[slot] = static_cast<int32_t>(first_members.size());
        first_members.push_back(node);
        counts.push_back(0);
      }
      class_of_node.push_back(slots[slot]);
      ++counts[slots[slot]];
    }
    offsets.push_back(static_cast<int32_t>(first_members.size()));
  }
  graphs_ = upload_segments(std::move(offsets), at::kCPU);
  graphs_.counts = upload_indices(counts, at::kCPU);
  first_members_ = upload_indices(first_members, at::kCPU);
  class_of_node_ = upload_indices(class_of_node, at::kCPU);
}

at::Tensor EqualNodes::merge(const at::Tensor& nodes) const {
  return nodes.index_select(0, first_members_);
}

at::Tensor EqualNodes::spread(const at::Tensor& classes) const {
  return gather_rows(classes, class_of_node_);
}

}  // namespace magnet
