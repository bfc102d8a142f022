#include "eval/judge.h"

#include <algorithm>

#include "base/log.h"
#include "base/stopwatch.h"
#include "eval/analysis.h"
#include "eval/benchmark.h"
#include "eval/class_pairs.h"

namespace magnet {

using Json = nlohmann::ordered_json;

Judge::Judge(const Model& model, const Packer& packer, const Runtime& runtime,
             ScoringOptions scoring, AnalysisOptions analysis, SplitRoles roles)
    : model_(model),
      packer_(packer),
      runtime_(runtime),
      scoring_(scoring),
      analysis_(analysis),
      roles_(std::move(roles)) {}

const ScoredPairs& Judge::scores(const std::string& split) {
  if (const auto kept = scores_.find(split); kept != scores_.end()) return kept->second;
  std::vector<Pair> pairs = judged_pairs(packer_.data(), split);
  if (pairs.empty()) return scores_[split];
  const Stopwatch scoring;
  ScoredPairs scored =
      model_.matches() ? score_pairs(model_, packer_, std::move(pairs), split, runtime_, scoring_)
                       : score_by_embedding(embeddings(split), std::move(pairs));
  if (!quiet_)
    log_info("scored {} pairs at {:.1f} pairs/s ({})", scored.pairs.size(),
             static_cast<double>(scored.pairs.size()) / scoring.seconds(), runtime_.describe());
  return scores_[split] = std::move(scored);
}

const Embeddings& Judge::embeddings(const std::string& split) {
  if (const auto kept = embeddings_.find(split); kept != embeddings_.end()) return kept->second;
  const Dataset& data = packer_.data();
  std::vector<uint32_t> fragments;
  std::ranges::set_union(data.fragments_of(split), data.members_of(split),
                         std::back_inserter(fragments));
  return embeddings_[split] =
             embed_fragments(model_, packer_, std::move(fragments), split, runtime_, scoring_);
}

Report Judge::report(const std::string& split, double threshold) {
  const Dataset& data = packer_.data();
  const ScoredPairs& scored = scores(split);
  Report report{split, measure(scored, threshold), data.split(split).lost_pairs};
  const Metrics& counts = report.metrics;
  if (counts.tp + counts.fn == 0) {
    log_warning("split {} has no clones among its {} pairs, so it gives no recall", split,
                counts.pairs());
  }
  if (counts.tp + counts.fp == 0) {
    log_warning("no pair of split {} is reported as a clone, so it gives no precision", split);
  }
  if (scored.pairs.empty()) return report;
  Json& more = report.analysis;
  if (data.split(split).pairs == 0) more["pairs_drawn_from_classes"] = true;
  if (is_bigclonebench_test(data, scored.pairs)) more["benchmark"] = kBigCloneBenchTest;
  const bool has_both = counts.tp + counts.fn > 0 && counts.fp + counts.tn > 0;
  if (analysis_.clone_share > 0)
    more["at_clone_share"] = has_both ? at_clone_share(split, threshold) : Json();
  if (analysis_.brief) return report;

  more["average_precision"] = has_both ? Json(average_precision(scored)) : Json();
  more["intervals"] = intervals(scored, threshold);
  more["map_at_r"] = retrieval(split);
  more["twins"] = roles_.training.empty() || roles_.training == split
                      ? Json()
                      : split_by_twins(scored, threshold, data, roles_.training);
  more["baselines"] = has_both ? baselines(split) : Json();
  more["pr_curve"] = has_both ? pr_curve(scored) : Json();
  more["histogram"] = histogram(scored);
  return report;
}

Json Judge::at_clone_share(const std::string& split, double model_threshold) {
  const double share = analysis_.clone_share;
  const auto figures_at = [&](double threshold) {
    Json json = {{"threshold", threshold}};
    json.update(figures(measure(scores(split), threshold).confusion().at_clone_share(share)));
    json["intervals"] = intervals(scores(split), threshold, share);
    return json;
  };
  Json json = {{"share", share}, {"tuned_on", roles_.tuning}};
  json.update(figures_at(best_threshold(scores(roles_.tuning), share)));
  json["same_threshold"] = figures_at(model_threshold);
  return json;
}

Json Judge::baselines(const std::string& split) {
  const Dataset& data = packer_.data();
  if (!tf_idf_) {
    tf_idf_.emplace(data, roles_.training.empty() ? std::vector<uint32_t>()
                                                  : data.fragments_of(roles_.training));
  }
  const auto pairs_of = [&](const std::string& name) { return judged_pairs(data, name); };
  const auto entry = [&](const std::function<ScoredPairs(const std::string&)>& score) {
    const ScoredPairs scored = score(split);
    Json json = {
        {"threshold", nullptr}, {"precision", nullptr}, {"recall", nullptr}, {"f1", nullptr}};
    if (!roles_.tuning.empty()) {
      const double threshold = best_threshold(score(roles_.tuning));
      json["threshold"] = threshold;
      json.update(figures(measure(scored, threshold).confusion()));
    }
    json["average_precision"] = average_precision(scored);
    return json;
  };

  Confusion everything;
  for (const Pair& pair : scores(split).pairs) ++everything.cell(pair.clone, true);
  Json json = {{"tuned_on", roles_.tuning.empty() ? Json() : Json(roles_.tuning)}};
  json["always_clone"] = figures(everything);
  json["always_clone"]["average_precision"] = everything.precision();
  json["token_overlap"] =
      entry([&](const std::string& name) { return score_by_token_overlap(data, pairs_of(name)); });
  json["tf_idf"] = entry([&](const std::string& name) { return tf_idf_->score(pairs_of(name)); });
  json["tf_idf"]["has_idf"] = !roles_.training.empty();
  json["embedding"] = model_.embedding_width() == 0 ? Json() : entry([&](const std::string& name) {
    return score_by_embedding(embeddings(name), pairs_of(name));
  });
  return json;
}

Json Judge::retrieval(const std::string& split) {
  if (model_.embedding_width() == 0) return nullptr;
  const Rescoring rescoring{analysis_.rerank, [&](std::vector<Pair> pairs) {
                              return score_pairs(model_, packer_, std::move(pairs), "neighbours",
                                                 runtime_, scoring_)
                                  .scores;
                            }};
  const Retrieval found =
      measure_retrieval(embeddings(split), packer_.data(), analysis_.queries, rescoring);
  if (found.queries == 0) return nullptr;
  Json json = {{"value", found.map_at_r}, {"queries", found.queries}};
  if (analysis_.rerank > 0)
    json["reranked"] = {{"value", found.reranked}, {"neighbours", analysis_.rerank}};
  return json;
}

}  // namespace magnet
