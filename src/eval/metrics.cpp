#include "eval/metrics.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace magnet {
namespace {

double ratio(double part, double whole) {
  return whole == 0 ? 0 : part / whole;
}

}  // namespace

Confusion Confusion::at_clone_share(double share) const {
  const double clone = ratio(share, tp + fn);
  const double other = ratio(1 - share, fp + tn);
  return {tp * clone, fp * other, fn * clone, tn * other};
}

double Confusion::precision() const {
  return ratio(tp, tp + fp);
}

double Confusion::recall() const {
  return ratio(tp, tp + fn);
}

double Confusion::f1() const {
  return ratio(2 * tp, 2 * tp + fp + fn);
}

Confusion Metrics::confusion() const {
  return {static_cast<double>(tp), static_cast<double>(fp), static_cast<double>(fn),
          static_cast<double>(tn)};
}

Metrics measure(const ScoredPairs& scored, double threshold) {
  Metrics metrics{.threshold = threshold};
  for (size_t i = 0; i < scored.pairs.size(); ++i) {
    const Pair& pair = scored.pairs[i];
    const bool reported = is_reported(scored.scores[i], threshold);
    if (!pair.clone) {
      ++(reported ? metrics.fp : metrics.tn);
      continue;
    }
    ++(reported ? metrics.tp : metrics.fn);
    if (pair.type == CloneType::none) continue;
    TypeRecall& type = metrics.by_type.at(static_cast<size_t>(pair.type));
    ++type.pairs;
    type.found += reported ? 1 : 0;
  }
  return metrics;
}

void for_each_threshold(const ScoredPairs& scored,
                        const std::function<void(double, const Confusion&)>& visit) {
  // How far below the lowest score the threshold goes that reports every pair.
  constexpr double kClearance = 1e-3;
  std::vector<std::pair<float, bool>> ranked;
  ranked.reserve(scored.pairs.size());
  for (size_t i = 0; i < scored.pairs.size(); ++i) {
    ranked.emplace_back(scored.scores[i], scored.pairs[i].clone);
  }
  std::ranges::sort(ranked, std::greater());

  Confusion so_far;
  for (const Pair& pair : scored.pairs) ++so_far.cell(pair.clone, false);
  for (size_t i = 0; i < ranked.size(); ++i) {
    const auto [score, clone] = ranked[i];
    --so_far.cell(clone, false);
    ++so_far.cell(clone, true);
    const double next = i + 1 < ranked.size() ? ranked[i + 1].first : score - 2 * kClearance;
    if (next != score) visit((score + next) / 2, so_far);
  }
}

double best_threshold(const ScoredPairs& scored, std::optional<double> clone_share) {
  double best_f1 = -1;
  double best = 0;
  for_each_threshold(scored, [&](double threshold, const Confusion& counts) {
    const double f1 = (clone_share ? counts.at_clone_share(*clone_share) : counts).f1();
    if (f1 <= best_f1) return;
    best_f1 = f1;
    best = threshold;
  });
  return best;
}

double average_precision(const ScoredPairs& scored) {
  double sum = 0;
  double recall = 0;
  for_each_threshold(scored, [&](double /*threshold*/, const Confusion& counts) {
    sum += (counts.recall() - recall) * counts.precision();
    recall = counts.recall();
  });
  return sum;
}

}  // namespace magnet
