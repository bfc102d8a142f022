#include "eval/paired_test.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "eval/resampling.h"

namespace magnet {
namespace {

bool is_right(const Verdicts& verdicts, size_t pair) {
  return is_reported(verdicts.scored.scores[pair], verdicts.threshold) ==
         verdicts.scored.pairs[pair].clone;
}

// The draws depend on the pairs alone, so both detectors get the same.
std::vector<double> resampled_differences(const Verdicts& first, const Verdicts& other) {
  const std::vector<Confusion> before = resample_fragments(first.scored, first.threshold);
  const std::vector<Confusion> after = resample_fragments(other.scored, other.threshold);
  std::vector<double> differences(before.size());
  for (size_t i = 0; i < before.size(); ++i) differences[i] = after[i].f1() - before[i].f1();
  return differences;
}

}  // namespace

Difference paired_difference(const Verdicts& first, const Verdicts& other) {
  const std::vector<Pair>& pairs = first.scored.pairs;
  if (pairs != other.scored.pairs) throw std::logic_error("a paired test needs the same pairs");
  const std::vector<double> resampled = resampled_differences(first, other);
  Difference difference{
      measure(other.scored, other.threshold).f1() - measure(first.scored, first.threshold).f1(),
      interval(resampled)};
  const auto disagree = [&](size_t i) { return is_right(first, i) != is_right(other, i); };
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (disagree(i)) ++(is_right(other, i) ? difference.gained : difference.lost);
  }

  const double beyond_zero =
      std::min(std::ranges::count_if(resampled, [](double value) { return value <= 0; }),
               std::ranges::count_if(resampled, [](double value) { return value >= 0; }));
  const double by_resampling = 2 * (beyond_zero + 1) / (kResamples + 1);
  // Resampling overrates a few disagreements. They say no more than as many tosses of a coin that
  // all fall alike.
  const double by_coin = 2 * std::pow(0.5, count_independent(pairs, disagree));
  difference.p = std::min(1.0, std::max(by_resampling, by_coin));
  if (by_coin <= 1 - kIntervalLevel) return difference;

  // Nor do so few show that the two are alike: either may make mistakes that these pairs hide.
  const double hidden = hidden_share(count_independent(pairs, [&](size_t i) {
    return pairs[i].clone || !is_right(first, i) || !is_right(other, i);
  }));
  const double unseen = 1 - Confusion{.tp = 1 - hidden, .fn = hidden}.f1();
  difference.interval = {std::min(difference.interval[0], -unseen),
                         std::max(difference.interval[1], unseen)};
  return difference;
}

void correct_for_their_number(std::vector<Difference>& differences) {
  std::vector<double*> ascending;
  ascending.reserve(differences.size());
  for (Difference& difference : differences) ascending.push_back(&difference.p);
  std::ranges::sort(ascending, {}, [](const double* p) { return *p; });
  double highest = 0;
  size_t left = ascending.size();
  for (double* p : ascending) *p = highest = std::clamp(*p * left--, highest, 1.0);
}

}  // namespace magnet
