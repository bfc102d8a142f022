#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace magnet {

// The pairs that training takes from a split, as many an epoch as the split lists. They are a pure
// function of the arguments, so every rank, and a resumed run, sees the same. For one thread.
class Sampler {
 public:
  Sampler() = default;
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  virtual ~Sampler() = default;

  // Positions [first, first + count) of that epoch.
  virtual std::vector<Pair> read(uint64_t epoch, uint64_t first, uint64_t count) = 0;
};

// Each listed pair once an epoch, in groups of the pairs among up to `fragments` fragments.
std::unique_ptr<Sampler> make_neighbour_sampler(const Dataset& data, const std::string& split,
                                                uint64_t seed, size_t fragments);

// All pairs within random blocks of `fragments` of the split's fragments, listed or not. Throws
// InputError unless the fragments' classes explain every label of the split, and no other split
// has a pair that a block could hold.
std::unique_ptr<Sampler> make_block_sampler(const Dataset& data, const std::string& split,
                                            uint64_t seed, size_t fragments);

}  // namespace magnet
