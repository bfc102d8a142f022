#include "eval/analysis.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_set>

#include "eval/resampling.h"

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kCurveResolution = 0.005;
constexpr int kBins = 50;
constexpr size_t kMistakesOfAKind = 8;

using Figure = double (Confusion::*)() const;

// Against a clone's, once the pairs are reweighted to that share of clones.
double weight_of_an_alarm(const Confusion& counts, double clone_share) {
  const double others = counts.fp + counts.tn;
  return others == 0 ? 1 : (1 - clone_share) / others * (counts.tp + counts.fn) / clone_share;
}

Json figures_with_counts(const Confusion& counts) {
  Json json = {{"pairs", static_cast<uint64_t>(counts.tp + counts.fp + counts.fn + counts.tn)},
               {"clones", static_cast<uint64_t>(counts.tp + counts.fn)}};
  json.update(counts.tp + counts.fn > 0
                  ? figures(counts)
                  : Json{{"precision", nullptr}, {"recall", nullptr}, {"f1", nullptr}});
  return json;
}

Json mistakes_among(bool clones, const ScoredPairs& scored, double threshold, const Dataset& data) {
  std::vector<size_t> wrong;
  for (size_t i = 0; i < scored.pairs.size(); ++i) {
    if (scored.pairs[i].clone == clones && is_reported(scored.scores[i], threshold) != clones)
      wrong.push_back(i);
  }
  std::ranges::stable_sort(wrong, std::greater(),
                           [&](size_t i) { return std::abs(scored.scores[i] - threshold); });
  const auto side = [&](uint32_t fragment) {
    return Json{{"id", data.fragment_id(fragment)}, {"code", data.excerpt(fragment)}};
  };
  Json list = Json::array();
  std::unordered_set<uint32_t> shown;
  for (const size_t i : wrong) {
    const Pair& pair = scored.pairs[i];
    if (shown.contains(pair.a) || shown.contains(pair.b)) continue;
    shown.insert({pair.a, pair.b});
    const bool typed = pair.type != CloneType::none;
    list.push_back(
        {{"score", scored.scores[i]},
         {"type", typed ? Json(kCloneTypeNames.at(static_cast<size_t>(pair.type))) : Json()},
         {"a", side(pair.a)},
         {"b", side(pair.b)}});
    if (list.size() == kMistakesOfAKind) break;
  }
  return list;
}

}  // namespace

Json figures(const Confusion& counts) {
  const auto share_of = [](double whole, double share) { return whole > 0 ? Json(share) : Json(); };
  return {{"precision", share_of(counts.tp + counts.fp, counts.precision())},
          {"recall", share_of(counts.tp + counts.fn, counts.recall())},
          {"f1", share_of(counts.tp + counts.fp + counts.fn, counts.f1())}};
}

Json intervals(const ScoredPairs& scored, double threshold, std::optional<double> clone_share) {
  std::vector<Confusion> resamples = resample_fragments(scored, threshold);
  for (Confusion& counts : resamples) {
    if (clone_share) counts = counts.at_clone_share(*clone_share);
  }
  const Confusion seen = measure(scored, threshold).confusion();
  const double alarm_weight = clone_share ? weight_of_an_alarm(seen, *clone_share) : 1;
  // Each figure follows from the share of right answers among some of the pairs: the clones, the
  // reported ones, or both.
  const auto of = [&](Figure figure, const auto& is_defined, bool of_clones, bool of_reported) {
    // A resample in which a figure has no denominator says nothing about it.
    std::vector<Confusion> defined;
    std::ranges::copy_if(resamples, std::back_inserter(defined), is_defined);
    if (defined.empty()) return Json();
    auto [low, high] = interval(defined, figure);
    const double hidden = hidden_share(count_independent(scored.pairs, [&](size_t i) {
      return (of_clones && scored.pairs[i].clone) ||
             (of_reported && is_reported(scored.scores[i], threshold));
    }));
    // No end is more certain than that of a result with no mistake, or with nothing else.
    const auto reach = [&](const Confusion& flawless, const Confusion& hopeless) {
      low = std::min(low, (flawless.*figure)());
      high = std::max(high, (hopeless.*figure)());
    };
    if (of_clones) reach({.tp = 1 - hidden, .fn = hidden}, {.tp = hidden, .fn = 1 - hidden});
    if (of_reported) {
      reach({.tp = 1 - hidden, .fp = hidden * alarm_weight},
            {.tp = hidden, .fp = (1 - hidden) * alarm_weight});
    }
    return Json::array({low, high});
  };
  const auto has_clones = [](const Confusion& c) { return c.tp + c.fn > 0; };
  const auto has_both = [&](const Confusion& c) { return has_clones(c) && c.fp + c.tn > 0; };
  const auto reports = [&](const Confusion& c) { return has_both(c) && c.tp + c.fp > 0; };
  return {{"level", kIntervalLevel},
          {"precision", of(&Confusion::precision, reports, false, true)},
          {"recall", of(&Confusion::recall, has_clones, true, false)},
          {"f1", of(&Confusion::f1, has_both, true, true)}};
}

Json pr_curve(const ScoredPairs& scored) {
  Json curve = {
      {"threshold", Json::array()}, {"precision", Json::array()}, {"recall", Json::array()}};
  // Recall and the share of pairs reported only rise, so the steps in them bound the points.
  double last = -1;
  for_each_threshold(scored, [&](double threshold, const Confusion& counts) {
    const double progress = counts.recall() + (counts.tp + counts.fp) / scored.pairs.size();
    if (progress < last + kCurveResolution && counts.fn + counts.tn > 0) return;
    last = progress;
    curve["threshold"].push_back(threshold);
    curve["precision"].push_back(counts.precision());
    curve["recall"].push_back(counts.recall());
  });
  return curve;
}

Json histogram(const ScoredPairs& scored) {
  std::vector<uint64_t> clones(kBins), others(kBins);
  for (size_t i = 0; i < scored.pairs.size(); ++i) {
    const int bin = std::clamp(static_cast<int>((scored.scores[i] + 1) / 2 * kBins), 0, kBins - 1);
    ++(scored.pairs[i].clone ? clones : others)[bin];
  }
  return {{"low", -1}, {"high", 1}, {"clones", clones}, {"others", others}};
}

Json split_by_twins(const ScoredPairs& scored, double threshold, const Dataset& data,
                    const std::string& training) {
  std::unordered_set<uint64_t> trained_on;
  for (const uint32_t fragment : data.fragments_of(training))
    trained_on.insert(data.token_hash(fragment));
  std::unordered_set<uint32_t> twins;
  const auto has_twin = [&](uint32_t fragment) {
    if (trained_on.contains(data.token_hash(fragment))) twins.insert(fragment);
    return twins.contains(fragment);
  };
  Confusion with, without;
  for (size_t i = 0; i < scored.pairs.size(); ++i) {
    const Pair& pair = scored.pairs[i];
    const bool a = has_twin(pair.a);
    const bool b = has_twin(pair.b);
    ++(a || b ? with : without).cell(pair.clone, is_reported(scored.scores[i], threshold));
  }
  return {{"split", training},
          {"fragments", twins.size()},
          {"with", figures_with_counts(with)},
          {"without", figures_with_counts(without)}};
}

Json worst_mistakes(const ScoredPairs& scored, double threshold, const Dataset& data) {
  return {{"false_alarms", mistakes_among(false, scored, threshold, data)},
          {"missed_clones", mistakes_among(true, scored, threshold, data)}};
}

}  // namespace magnet
