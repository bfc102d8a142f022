#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "data/splits.h"
#include "data/stages/graph_stage.h"

namespace magnet {

// Turns the planned splits into pair shards and the report on lost pairs. Every rank streams every
// pair, which is quick, and types and writes only its own shards.
class PairStage {
 public:
  // Reads and checks all the pairs, and writes nothing.
  PairStage(const std::vector<PlannedSplit>& splits, const FragmentTable& fragments,
            const GraphStage& graphs, Workers workers);

  // A hash of the splits' names, pairs and members.
  uint64_t recipe() const;

  // Those of the clones that came without a type.
  const std::vector<bool>& fragments_to_type() const { return to_type_; }

  // Collective, and for when the graphs have been written.
  void write(const OutputFolder& out, Manifest& manifest);

 private:
  bool is_stored(uint32_t fragment) const;
  std::string describe_loss(const std::string& split, const SourcePair& pair) const;
  FileEntry build_shard(const OutputFolder& out, const std::string& name,
                        std::vector<Pair>& pairs) const;
  void count_members(const PlannedSplit& split, SplitInfo& info) const;
  StoredSplit write_split(const OutputFolder& out, size_t number, std::ostream* lost,
                          Progress& progress);

  const std::vector<PlannedSplit>& splits_;
  const FragmentTable& fragments_;
  const GraphStage& graphs_;
  Workers workers_;
  std::vector<uint64_t> recipes_;  // [splits]
  std::vector<bool> to_type_;      // [fragments]
  uint64_t listed_pairs_ = 0;
  size_t shards_seen_ = 0;
};

}  // namespace magnet
