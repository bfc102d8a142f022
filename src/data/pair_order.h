#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/samplers/sampler.h"

namespace magnet {

// The shuffled order of a split's pairs in each epoch. It is a pure function of the split, the seed
// and the epoch, so every rank, and a resumed run, sees the same one. Only a window of bounded size
// is held in memory. For one thread.
class PairOrder final : public Sampler {
 public:
  PairOrder(const Dataset& data, std::string split, uint64_t seed);
  ~PairOrder() override;

  // Positions [first, first + count) of that epoch's order.
  std::vector<Pair> read(uint64_t epoch, uint64_t first, uint64_t count) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace magnet
