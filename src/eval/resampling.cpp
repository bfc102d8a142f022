#include "eval/resampling.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "base/random.h"

namespace magnet {
namespace {

// Resamples that share one pass over the pairs, and the lanes of its vector instructions.
constexpr size_t kAtOnce = 32;
using Draws = std::array<uint16_t, kAtOnce>;
using Sums = std::array<uint64_t, kAtOnce>;

// Numbers the fragments from zero, and returns how many there are.
size_t renumber(std::vector<Pair>& pairs) {
  std::unordered_map<uint32_t, uint32_t> numbers;
  for (Pair& pair : pairs) {
    for (uint32_t* side : {&pair.a, &pair.b})
      *side = numbers.try_emplace(*side, numbers.size()).first->second;
  }
  return numbers.size();
}

std::vector<Draws> draw(size_t fragments, Random& random) {
  std::vector<Draws> draws(fragments);
  for (size_t lane = 0; lane < kAtOnce; ++lane) {
    for (size_t i = 0; i < fragments; ++i) ++draws[random.below(fragments)][lane];
  }
  return draws;
}

}  // namespace

std::vector<Confusion> resample_fragments(const ScoredPairs& scored, double threshold) {
  std::vector<Pair> pairs = scored.pairs;
  const size_t fragments = renumber(pairs);
  Draws once;
  once.fill(1);
  Random random(0);
  std::vector<Confusion> resamples;
  while (resamples.size() < kResamples) {
    const std::vector<Draws> draws = draw(fragments, random);
    std::array<std::array<Sums, 2>, 2> sums{};  // by label and answer
    for (size_t i = 0; i < pairs.size(); ++i) {
      const Draws& a = draws[pairs[i].a];
      const Draws& b = pairs[i].a == pairs[i].b ? once : draws[pairs[i].b];
      Sums& cell = sums[pairs[i].clone][is_reported(scored.scores[i], threshold)];
      for (size_t lane = 0; lane < kAtOnce; ++lane) cell[lane] += uint32_t{a[lane]} * b[lane];
    }
    for (size_t lane = 0; lane < kAtOnce; ++lane) {
      Confusion& counts = resamples.emplace_back();
      for (const bool clone : {false, true}) {
        for (const bool reported : {false, true})
          counts.cell(clone, reported) = static_cast<double>(sums[clone][reported][lane]);
      }
    }
  }
  return resamples;
}

std::array<double, 2> interval(const std::vector<Confusion>& resamples,
                               const std::function<double(const Confusion&)>& statistic) {
  std::vector<double> values(resamples.size());
  std::ranges::transform(resamples, values.begin(), statistic);
  return interval(std::move(values));
}

std::array<double, 2> interval(std::vector<double> values) {
  std::ranges::sort(values);
  const auto tail = static_cast<size_t>((1 - kIntervalLevel) / 2 * values.size());
  return {values[tail], values[values.size() - 1 - tail]};
}

size_t count_independent(const std::vector<Pair>& pairs,
                         const std::function<bool(size_t)>& is_chosen) {
  std::unordered_set<uint32_t> taken;
  size_t count = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!is_chosen(i) || taken.contains(pairs[i].a) || taken.contains(pairs[i].b)) continue;
    taken.insert({pairs[i].a, pairs[i].b});
    ++count;
  }
  return count;
}

double hidden_share(size_t independent_pairs) {
  if (independent_pairs == 0) return 1;
  return 1 - std::pow((1 - kIntervalLevel) / 2, 1 / static_cast<double>(independent_pairs));
}

}  // namespace magnet
