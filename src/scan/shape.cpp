#include "scan/shape.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace magnet::scan {

std::vector<float> shape_of(const CloneSignature& signature) {
  constexpr size_t kWidth = 256;
  constexpr size_t kRunTokens = 6;
  const std::vector<uint32_t>& tokens = signature.tokens;
  // Runs that share a counter by chance lose only that one feature, and there are many counters.
  std::vector<uint16_t> repeats(std::max<size_t>(4096, 16 * std::bit_ceil(tokens.size())));
  std::vector<float> shape(kWidth);
  uint64_t run = 0;  // a rolling hash of the tokens from `at` on
  for (size_t at = tokens.size(); at-- > 0;) {
    run = std::rotl(run, 7) ^ tokens[at];
    if (at + kRunTokens < tokens.size())
      run ^= std::rotl(uint64_t{tokens[at + kRunTokens]}, 7 * kRunTokens);
    // Feature hashing, with signs. Each repeat of a run is a feature of its own.
    const uint64_t hash = mix(run, 0);
    const uint64_t feature = mix(hash, repeats[hash & (repeats.size() - 1)]++);
    shape[feature % kWidth] += (feature >> 63) == 0 ? 1 : -1;
  }
  const float length =
      std::sqrt(std::transform_reduce(shape.begin(), shape.end(), shape.begin(), 0.F));
  for (float& value : shape) value /= std::max(length, 1.F);
  return shape;
}

float cosine_of(std::span<const float> a, std::span<const float> b) {
  // Separate sums let the compiler use vector instructions.
  std::array<float, 16> sums{};
  size_t at = 0;
  for (; at + sums.size() <= a.size(); at += sums.size()) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[at + lane] * b[at + lane];
  }
  for (; at < a.size(); ++at) sums[0] += a[at] * b[at];
  // Rounding can take the cosine of equal vectors just past 1.
  return std::clamp(std::reduce(sums.begin(), sums.end()), -1.F, 1.F);
}

}  // namespace magnet::scan
