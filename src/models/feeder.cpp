#include "models/feeder.h"

#include <algorithm>

#include "models/inputs/offset.h"
#include "runtime/out_of_memory.h"

namespace magnet {
namespace {

std::vector<int32_t> distinct_rows(const PackedGraphs& packed) {
  std::vector<bool> seen;
  std::vector<int32_t> found;
  for (const SparseRows* rows : {&packed.features, &packed.interior.nodes}) {
    if (rows->columns.empty()) continue;
    seen.resize(std::max<size_t>(seen.size(), std::ranges::max(rows->columns) + 1));
    for (const int32_t row : rows->columns) {
      if (!seen[row]) found.push_back(row);
      seen[row] = true;
    }
  }
  return found;
}

}  // namespace

int64_t Feeder::keep_on_device(std::span<const uint32_t> fragments, int64_t most_bytes) {
  resident_.reset();
  // Another process may have taken the memory meanwhile, and streaming needs none of it.
  fits_in_memory(
      [&] { resident_ = ResidentGraphs::load(packer_, fragments, placement_, most_bytes); });
  return resident_ ? resident_->bytes() : 0;
}

std::vector<uint32_t> Feeder::resident_fragments(std::span<const Instance> instances) const {
  if (streams() || !std::ranges::all_of(instances, &Instance::is_plain)) return {};
  std::vector<uint32_t> fragments(instances.size());
  std::ranges::transform(instances, fragments.begin(), &Instance::fragment);
  return fragments;
}

GraphBatch Feeder::graphs(std::span<const Instance> instances) const {
  const std::vector<uint32_t> kept = resident_fragments(instances);
  return kept.empty() ? upload(packer_.pack_graphs(instances), placement_)
                      : resident_->graphs(kept, std::nullopt);
}

TrainingGraphs Feeder::training_graphs(std::span<const Instance> instances,
                                       std::optional<uint64_t> dropout_seed) const {
  const std::vector<uint32_t> kept = resident_fragments(instances);
  if (kept.empty()) {
    const PackedGraphs packed = packer_.pack_graphs(instances, dropout_seed);
    return {upload(packed, placement_), distinct_rows(packed)};
  }
  std::vector<int32_t> table_rows;
  for (const uint32_t fragment : kept) {
    const std::span<const int32_t> rows = resident_->table_rows(fragment);
    table_rows.insert(table_rows.end(), rows.begin(), rows.end());
  }
  return {resident_->graphs(kept, dropout_seed), std::move(table_rows)};
}

NodeSets Feeder::sets(std::span<const Instance> instances) const {
  std::vector<int32_t> offsets = {0};
  for (const Instance& instance : instances) {
    offsets.push_back(as_offset(offsets.back() + packer_.node_count(instance)));
  }
  return upload_sets(std::move(offsets), placement_.device);
}

PairBatch Feeder::pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const {
  PairBatch batch = upload(packer_.pack_pairs(pairs, layout), placement_);
  if (packer_.options().edges == Edges::typed) {
    const std::vector<uint32_t> sides = sides_of(pairs);
    batch.edges =
        streams() ? upload(packer_.pack_edges(sides), placement_) : resident_->edges(sides);
  }
  return batch;
}

}  // namespace magnet
