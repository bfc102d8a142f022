#include "objectives/pairs/tiles.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace magnet {

void order_in_tiles(std::vector<Pair>& pairs, const Packer& packer, int64_t encode_nodes) {
  std::unordered_map<uint32_t, int> run_of;
  int run = 0;
  int64_t in_run = 0, in_all = 0;
  for (const Pair& pair : pairs) {
    for (const uint32_t fragment : {pair.a, pair.b}) {
      if (run_of.contains(fragment)) continue;
      const int64_t nodes = packer.work({fragment});
      if (in_run > 0 && in_run + nodes > encode_nodes / 2) {
        ++run;
        in_run = 0;
      }
      run_of[fragment] = run;
      in_run += nodes;
      in_all += nodes;
    }
  }
  if (in_all <= encode_nodes) return;
  std::ranges::stable_sort(pairs, {}, [&](const Pair& pair) {
    const int a = run_of[pair.a], b = run_of[pair.b];
    return std::pair(std::max(a, b), std::min(a, b));
  });
}

double encodings_of_a_fragment(std::span<const PassPlan> passes) {
  std::unordered_set<uint32_t> in_any;
  size_t encodings = 0;
  for (const PassPlan& pass : passes) {
    std::unordered_set<uint32_t> in_pass;
    for (const std::vector<Pair>& run : pass) {
      for (const Pair& pair : run) in_pass.insert({pair.a, pair.b});
    }
    encodings += in_pass.size();
    in_any.merge(in_pass);
  }
  return in_any.empty() ? 0 : static_cast<double>(encodings) / static_cast<double>(in_any.size());
}

}  // namespace magnet
