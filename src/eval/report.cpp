#include "eval/report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>

#include "base/files.h"
#include "base/table.h"
#include "eval/analysis.h"
#include "eval/tables.h"

namespace magnet {
namespace {

template <class Answer>
void write_pairs(const std::filesystem::path& path, const Dataset& data, const ScoredPairs& scored,
                 Answer answer) {
  write_atomically(path, [&](std::ostream& file) {
    for (size_t i = 0; i < scored.pairs.size(); ++i) {
      file << fmt::format("{}\t{}\t{}\n", data.fragment_id(scored.pairs[i].a),
                          data.fragment_id(scored.pairs[i].b), answer(scored.scores[i]));
    }
  });
}

std::string figure_text(const Metrics& metrics, const char* name) {
  return cell_text(figures(metrics.confusion()).at(name));
}

}  // namespace

nlohmann::ordered_json Report::to_json() const {
  nlohmann::ordered_json by_type;
  for (size_t i = 0; i < kCloneTypeNames.size(); ++i) {
    const TypeRecall& type = metrics.by_type[i];
    auto& entry = by_type[kCloneTypeNames[i]];
    entry = {{"pairs", type.pairs}, {"found", type.found}, {"recall", nullptr}};
    if (type.pairs > 0) entry["recall"] = type.recall();
  }
  nlohmann::ordered_json json = {{"split", split},           {"pairs", metrics.pairs()},
                                 {"not_scored", not_scored}, {"tp", metrics.tp},
                                 {"fp", metrics.fp},         {"fn", metrics.fn},
                                 {"tn", metrics.tn}};
  json.update(figures(metrics.confusion()));
  json["threshold"] = metrics.threshold;
  json["by_type"] = by_type;
  json.update(analysis);
  return json;
}

std::string Report::to_text() const {
  std::string text = fmt::format("{}: {} pairs, {} clones, threshold {:.4f}\n", split,
                                 metrics.pairs(), metrics.tp + metrics.fn, metrics.threshold);
  if (analysis.contains("pairs_drawn_from_classes")) {
    text += "the split lists no pairs, so these were drawn from its classes\n";
  }
  if (not_scored > 0) {
    text += fmt::format("{} more pairs were not scored: preprocessing left them out\n", not_scored);
  }
  text += fmt::format("precision {}  recall {}  F1 {}  (tp {}, fp {}, fn {}, tn {})\n\n",
                      figure_text(metrics, "precision"), figure_text(metrics, "recall"),
                      figure_text(metrics, "f1"), metrics.tp, metrics.fp, metrics.fn, metrics.tn);
  constexpr std::string_view kRow = "{:<5}{:>10}{:>10}{:>9}\n";
  text += fmt::format(kRow, "type", "clones", "found", "recall");
  for (size_t i = 0; i < kCloneTypeNames.size(); ++i) {
    const TypeRecall& type = metrics.by_type[i];
    text += fmt::format(kRow, kCloneTypeNames[i], type.pairs, type.found,
                        type.pairs == 0 ? "-" : fmt::format("{:.4f}", type.recall()));
  }
  for (const Table& table : analysis_tables(to_json())) text += "\n" + table.to_text();
  return text;
}

std::string Report::to_line() const {
  std::string line = fmt::format("{}  P {}  R {}  F1 {} ", split, figure_text(metrics, "precision"),
                                 figure_text(metrics, "recall"), figure_text(metrics, "f1"));
  for (size_t i = 0; i < kCloneTypeNames.size(); ++i) {
    const TypeRecall& type = metrics.by_type[i];
    line += fmt::format(" {} {}/{}", kCloneTypeNames[i], type.found, type.pairs);
  }
  return line;
}

nlohmann::ordered_json reports_to_json(const std::vector<Report>& reports) {
  auto by_split = nlohmann::ordered_json::object();
  for (const Report& report : reports) by_split[report.split] = report.to_json();
  return by_split;
}

void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const ScoredPairs& scored, double threshold) {
  write_pairs(path, data, scored,
              [&](float score) { return is_reported(score, threshold) ? 1 : 0; });
}

void write_scores(const std::filesystem::path& path, const Dataset& data,
                  const ScoredPairs& scored) {
  write_pairs(path, data, scored, [](float score) { return score; });
}

}  // namespace magnet
