#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/batch.h"
#include "models/resident_graphs.h"

namespace magnet {

// Gives a model its batches. It packs and uploads each one, unless the graphs are on the device
// already. Any thread may ask for them.
class Feeder {
 public:
  Feeder(const Packer& packer, const Placement& placement)
      : packer_(packer), placement_(placement) {}

  // Keeps the ascending `fragments` on the device, and from then on feeds no others. Returns the
  // bytes that they take, or zero if it would be more than `most_bytes` and nothing is kept.
  int64_t keep_on_device(std::span<const uint32_t> fragments, int64_t most_bytes);
  bool streams() const { return !resident_; }

  const Packer& packer() const { return packer_; }
  const Placement& placement() const { return placement_; }

  // See Packer::pack_graphs. `table_rows` gets every row of the embedding table that the batch
  // names, and perhaps those of hidden tokens, or some twice.
  GraphBatch graphs(std::span<const uint32_t> fragments,
                    std::optional<uint64_t> dropout_seed = std::nullopt,
                    std::vector<int32_t>* table_rows = nullptr) const;

  // `layout` says where their fragments were encoded.
  PairBatch pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const;

 private:
  const Packer& packer_;
  Placement placement_;
  std::optional<ResidentGraphs> resident_;
};

}  // namespace magnet
