#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/sources/corpus.h"
#include "data/splits.h"

namespace magnet {

struct PairCounts {
  uint64_t clones = 0;
  uint64_t others = 0;

  uint64_t total() const { return clones + others; }
};

// The largest sample within `max_pairs` that has that share of clones, or the present share.
PairCounts sample_size(PairCounts available, uint64_t max_pairs, std::optional<double> clone_share);

PairCounts count_pairs(const PairStream& pairs);

// A uniform sample without replacement, in the stream's order.
PairStream sample_pairs(PairStream pairs, PairCounts available, PairCounts wanted, uint64_t seed);

// All pairs of some fragments; those of one class are clones.
class ClassPairs {
 public:
  ClassPairs(std::vector<uint32_t> members, const FragmentTable& fragments);

  PairCounts counts() const { return counts_; }

  // Takes time for the wanted pairs only, though there may be billions.
  void visit_sample(PairCounts wanted, uint64_t seed, const PairVisitor& visit) const;

 private:
  std::vector<uint32_t> members_;     // class by class
  std::vector<uint32_t> class_ends_;  // [members]
  PairCounts counts_;
};

}  // namespace magnet
