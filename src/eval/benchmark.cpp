#include "eval/benchmark.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "eval/embeddings.h"

namespace magnet {
namespace {

constexpr size_t kTestFunctions = 911;
// The smallest values of hash_bytes() among their ids.
constexpr std::array<uint64_t, 8> kLandmarks = {
    0x2d0e586558fbed, 0x7d72f9cb10cf58,  0x82e8f0afb8b59b,  0x83f2ed5d05c0a3,
    0xaf4c012838b713, 0x137001e72bec719, 0x14d9855b9e4f476, 0x1f182e4a74c00c9};
// Preprocessing may have left a few out.
constexpr int kLandmarksNeeded = 6;

}  // namespace

bool is_bigclonebench_test(const Dataset& data, std::span<const Pair> pairs) {
  const std::vector<uint32_t> fragments = fragments_in(pairs);
  const auto is_landmark = [&](uint32_t fragment) {
    return std::ranges::count(kLandmarks, hash_bytes(data.fragment_id(fragment))) > 0;
  };
  return fragments.size() <= kTestFunctions &&
         std::ranges::count_if(fragments, is_landmark) >= kLandmarksNeeded;
}

}  // namespace magnet
