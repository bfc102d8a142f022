#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/batch.h"

namespace magnet {

// Fragments that were packed once and stay on a device, which assembles batches from them. The
// host then works on each fragment of a batch, and no longer on each node. The batches are those
// that Packer and upload() give, dropout included. Any thread may ask for them.
class ResidentGraphs {
 public:
  // Empty if the ascending `fragments` take more than `most_bytes`.
  static std::optional<ResidentGraphs> load(const Packer& packer,
                                            std::span<const uint32_t> fragments,
                                            const Placement& placement, int64_t most_bytes);

  int64_t bytes() const { return bytes_; }

  GraphBatch graphs(std::span<const uint32_t> fragments,
                    std::optional<uint64_t> dropout_seed) const;

  // Among the nodes of these fragments, laid end to end. They may repeat.
  EdgeBatch edges(std::span<const uint32_t> fragments) const;

  // The rows of the embedding table that a fragment names, each once.
  std::span<const int32_t> table_rows(uint32_t fragment) const;

 private:
  // A list of entries for each node (CSR).
  struct Lists {
    std::vector<int32_t> fragment_starts = {0};  // the first entry of each
    at::Tensor node_starts;                      // likewise, on the device
    at::Tensor columns;                          // a row of the table, or another node
    at::Tensor values;                           // a weight, or the type of an edge
  };
  class Selection;
  class Loader;

  ResidentGraphs(const Packer& packer, const Placement& placement)
      : packer_(&packer), placement_(placement) {}

  const Packer* packer_;
  Placement placement_;
  int64_t bytes_ = 0;
  std::vector<int32_t> place_of_fragment_;  // or -1
  std::vector<int32_t> first_nodes_ = {0};
  Lists features_, adjacency_, edges_;
  at::Tensor tokens_;  // behind each feature, if token dropout needs them
  std::vector<int32_t> table_rows_;
  std::vector<size_t> first_table_rows_ = {0};
};

}  // namespace magnet
