#pragma once

#include <array>
#include <functional>
#include <vector>

#include "eval/metrics.h"

namespace magnet {

inline constexpr size_t kResamples = 1024;
inline constexpr double kIntervalLevel = 0.95;

// The counts on other draws of as many fragments, with replacement. Pairs that share a fragment go
// right or wrong together, so drawing pairs would give intervals that are far too narrow. A pair
// counts once for each way to form it from the drawn fragments (Owen's pigeonhole bootstrap).
std::vector<Confusion> resample_fragments(const ScoredPairs& scored, double threshold);

// The middle kIntervalLevel of the statistic's values.
std::array<double, 2> interval(const std::vector<Confusion>& resamples,
                               const std::function<double(const Confusion&)>& statistic);

// The same, of values.
std::array<double, 2> interval(std::vector<double> values);

// How many of the chosen pairs, taken in order, share no fragment with one taken earlier. They go
// right or wrong independently. `is_chosen` is given a pair's index.
size_t count_independent(const std::vector<Pair>& pairs,
                         const std::function<bool(size_t)>& is_chosen);

// The share of mistakes that can hide behind so many independent pairs without one: the far end of
// Clopper and Pearson's interval. No resample can show a mistake that the pairs lack.
double hidden_share(size_t independent_pairs);

}  // namespace magnet
