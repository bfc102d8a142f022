#include "models/feeder.h"

#include <algorithm>

#include "runtime/out_of_memory.h"

namespace magnet {
namespace {

std::vector<int32_t> distinct_rows(std::span<const int32_t> rows) {
  std::vector<bool> seen(std::ranges::max(rows) + 1);
  std::vector<int32_t> found;
  for (const int32_t row : rows) {
    if (!seen[row]) found.push_back(row);
    seen[row] = true;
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

GraphBatch Feeder::graphs(std::span<const uint32_t> fragments, std::optional<uint64_t> dropout_seed,
                          std::vector<int32_t>* table_rows) const {
  if (streams()) {
    const PackedGraphs packed = packer_.pack_graphs(fragments, dropout_seed);
    if (table_rows != nullptr) *table_rows = distinct_rows(packed.features.columns);
    return upload(packed, placement_);
  }
  if (table_rows != nullptr) {
    for (const uint32_t fragment : fragments) {
      const std::span<const int32_t> rows = resident_->table_rows(fragment);
      table_rows->insert(table_rows->end(), rows.begin(), rows.end());
    }
  }
  return resident_->graphs(fragments, dropout_seed);
}

PairBatch Feeder::pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const {
  PairBatch batch = upload(packer_.pack_pairs(pairs, layout), placement_);
  if (packer_.options().pair_edges) {
    const std::vector<uint32_t> sides = sides_of(pairs);
    batch.edges =
        streams() ? upload(packer_.pack_edges(sides), placement_) : resident_->edges(sides);
  }
  return batch;
}

}  // namespace magnet
