#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <utility>

namespace magnet {

// SplitMix64's constants. A round is a shift and a factor.
inline constexpr uint64_t kMixStride = 0x9e3779b97f4a7c15ULL;
inline constexpr std::array<std::pair<int, uint64_t>, 3> kScrambleRounds = {
    {{30, 0xbf58476d1ce4e5b9ULL}, {27, 0x94d049bb133111ebULL}, {31, 1}}};

// A well-spread function of two numbers, for deriving one seed from another.
constexpr uint64_t mix(uint64_t seed, uint64_t value) {
  uint64_t bits = seed + (value + 1) * kMixStride;
#pragma GCC unroll 3
  for (const auto& [shift, factor] : kScrambleRounds) bits = (bits ^ (bits >> shift)) * factor;
  return bits;
}

// The distributions and std::shuffle differ between standard libraries. A seed must give the same
// splits and batches on every machine, so the few draws that we need are spelled out.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(mix(0, seed)) {}

  uint64_t next() { return mix(seed_, drawn_++); }

  // Uniform over [0, bound).
  uint64_t below(uint64_t bound) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }

  // Uniform over [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class Range>
  void shuffle(Range& items) {
    for (auto left = std::size(items); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

}  // namespace magnet
