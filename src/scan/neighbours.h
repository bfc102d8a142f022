#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dist/communicator.h"
#include "scan/cache.h"

namespace magnet::scan {

// Short stand-ins for vectors of length one, with about the same cosines. Their values are whole
// numbers, whose products have no rounding: so what is nearest depends neither on the ranks nor on
// what an earlier search left to do.
class Sketches {
 public:
  static constexpr int64_t kWidth = 256;

  // No two have one key, and a key always stands for the same vector.
  void add(uint64_t key, std::span<const float> vector);

  const std::vector<uint64_t>& keys() const { return keys_; }
  const std::vector<float>& values() const { return values_; }

 private:
  std::vector<uint64_t> keys_;
  std::vector<float> values_;
  std::vector<float> signs_;
};

struct Neighbour {
  uint32_t row = 0;
  float cosine = 0;  // of the sketches
};

// For each query, the `count` targets with the highest cosines. It searches only for what differs
// from the `earlier` table. If that is much, and there are more than `exact_up_to` targets, a build
// with Faiss searches an index. A collective.
NeighbourTable find_nearest(const Sketches& queries, const Sketches& targets, int64_t count,
                            int64_t exact_up_to, const NeighbourTable& earlier,
                            Communicator& ranks);

// Best first.
std::vector<Neighbour> neighbours_of(const NeighbourTable& table, size_t query);

}  // namespace magnet::scan
