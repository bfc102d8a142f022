#include "scan/shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace magnet::scan {

std::vector<float> shape_of(const CloneSignature& signature) {
  constexpr size_t kWidth = 256;
  constexpr size_t kRunTokens = 6;
  const std::vector<uint32_t>& tokens = signature.tokens;
  std::vector<uint64_t> runs;
  for (auto first = tokens.begin(); first != tokens.end(); ++first) {
    const auto last = first + std::min<size_t>(kRunTokens, tokens.end() - first);
    runs.push_back(std::accumulate(first, last, uint64_t{0}, mix));
  }
  // Feature hashing, with signs. Each repeat of a run is a feature of its own.
  std::ranges::sort(runs);
  std::vector<float> shape(kWidth);
  for (size_t at = 0, repeats = 0; at < runs.size(); ++at) {
    repeats = at > 0 && runs[at] == runs[at - 1] ? repeats + 1 : 0;
    const uint64_t feature = mix(runs[at], repeats);
    shape[feature % kWidth] += (feature >> 63) == 0 ? 1 : -1;
  }
  const float length =
      std::sqrt(std::transform_reduce(shape.begin(), shape.end(), shape.begin(), 0.F));
  for (float& value : shape) value /= std::max(length, 1.F);
  return shape;
}

}  // namespace magnet::scan
