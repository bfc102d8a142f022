#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/batch.h"
#include "models/resident_graphs.h"

namespace magnet {

// Graphs from which a model learns.
struct TrainingGraphs : GraphBatch {
  // Every row of the vocabulary that they name, and perhaps those of hidden tokens, or some twice.
  std::vector<int32_t> table_rows;
};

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

  // Without dropout.
  GraphBatch graphs(std::span<const Instance> instances) const;
  GraphBatch graphs(std::span<const uint32_t> fragments) const {
    return graphs(plain_instances(fragments));
  }

  // See Packer::pack_graphs.
  TrainingGraphs training_graphs(std::span<const Instance> instances,
                                 std::optional<uint64_t> dropout_seed) const;

  // The nodes of each instance among those graphs, for Model::embed.
  NodeSets sets(std::span<const Instance> instances) const;

  // `layout` says where their fragments were encoded.
  PairBatch pairs(std::span<const Pair> pairs, const FragmentLayout& layout) const;

 private:
  // Their fragments, if the device can assemble them, and else none.
  std::vector<uint32_t> resident_fragments(std::span<const Instance> instances) const;

  const Packer& packer_;
  Placement placement_;
  std::optional<ResidentGraphs> resident_;
};

}  // namespace magnet
