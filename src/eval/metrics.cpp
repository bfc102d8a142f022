#include "eval/metrics.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace magnet {
namespace {

double share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

double Metrics::precision() const {
  return share(tp, tp + fp);
}

double Metrics::recall() const {
  return share(tp, tp + fn);
}

double Metrics::f1() const {
  return share(2 * tp, 2 * tp + fp + fn);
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

double best_threshold(const ScoredPairs& scored) {
  // How far below the lowest score the threshold goes when it is best to report every pair.
  constexpr double kClearance = 1e-3;
  std::vector<std::pair<float, bool>> ranked;
  ranked.reserve(scored.pairs.size());
  for (size_t i = 0; i < scored.pairs.size(); ++i) {
    ranked.emplace_back(scored.scores[i], scored.pairs[i].clone);
  }
  std::ranges::sort(ranked, std::greater());

  Metrics so_far;
  so_far.fn = std::ranges::count(scored.pairs, true, &Pair::clone);
  double best_f1 = -1;
  double threshold = 0;
  for (size_t i = 0; i < ranked.size(); ++i) {
    const auto [score, clone] = ranked[i];
    ++(clone ? so_far.tp : so_far.fp);
    so_far.fn -= clone ? 1 : 0;
    const double next = i + 1 < ranked.size() ? ranked[i + 1].first : score - 2 * kClearance;
    if (next == score || so_far.f1() <= best_f1) continue;
    best_f1 = so_far.f1();
    threshold = (score + next) / 2;
  }
  return threshold;
}

}  // namespace magnet
