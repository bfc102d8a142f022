#include "eval/tables.h"

#include <fmt/format.h>

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;
using Row = std::vector<Table::Cell>;

// A field that is absent is an empty cell.
Row row_of(const std::string& heading, const Json& entry, std::initializer_list<const char*> keys) {
  Row row = {heading};
  for (const char* key : keys) row.push_back(entry.value(key, Json()));
  return row;
}

Table intervals_table(const Json& report) {
  Table table{"intervals",
              "95% intervals, from resampling the fragments",
              {"pairs", "figure", "threshold", "value", "low", "high"}};
  const auto add = [&](const std::string& pairs, const Json& entry) {
    for (const auto& [key, label] :
         {std::pair{"precision", "precision"}, {"recall", "recall"}, {"f1", "F1"}}) {
      const Json& ends = entry.at("intervals").at(key);
      if (ends.is_null()) continue;
      table.rows.push_back({pairs, label, entry.at("threshold"), entry.at(key), ends[0], ends[1]});
    }
  };
  if (report.contains("intervals")) add("as listed", report);
  if (const Json shared = report.value("at_clone_share", Json()); !shared.is_null()) {
    const std::string pairs = fmt::format("{:g}% clones", 100 * shared.at("share").get<double>());
    add(pairs + ", same threshold", shared.at("same_threshold"));
    add(pairs + ", threshold for that", shared);
  }
  return table;
}

Table baselines_table(const Json& report) {
  const Json& baselines = report.at("baselines");
  const Json& tuned_on = baselines.at("tuned_on");
  Table table{"baselines",
              tuned_on.is_null() ? "Baselines, with no other split to choose their thresholds"
                                 : "Baselines, with thresholds chosen on " + cell_text(tuned_on),
              {"detector", "precision", "recall", "F1", "average precision"}};
  const auto add = [&](const char* name, const Json& entry) {
    table.rows.push_back(row_of(name, entry, {"precision", "recall", "f1", "average_precision"}));
  };
  add("model", report);
  if (!baselines.at("embedding").is_null()) add("its embedding alone", baselines.at("embedding"));
  add(baselines.at("tf_idf").at("has_idf") ? "TF-IDF cosine" : "TF cosine, no IDF",
      baselines.at("tf_idf"));
  add("token overlap", baselines.at("token_overlap"));
  add("always clone", baselines.at("always_clone"));
  return table;
}

Table twins_table(const Json& twins) {
  const auto row = [&](const char* name, const char* key) {
    return row_of(name, twins.at(key), {"pairs", "clones", "precision", "recall", "f1"});
  };
  return {"twins",
          fmt::format("{} fragments have a twin in {}", cell_text(twins.at("fragments")),
                      cell_text(twins.at("split"))),
          {"pairs", "count", "clones", "precision", "recall", "F1"},
          {row("without one", "without"), row("with one", "with")}};
}

Table retrieval_table(const Json& retrieval) {
  Table table{"retrieval",
              "Retrieval by embedding",
              {"queries", "MAP@R"},
              {{retrieval.at("queries"), retrieval.at("value")}}};
  if (const Json reranked = retrieval.value("reranked", Json()); !reranked.is_null()) {
    table.columns.push_back(
        fmt::format("nearest {} reranked", cell_text(reranked.at("neighbours"))));
    table.rows.front().push_back(reranked.at("value"));
  }
  return table;
}

}  // namespace

std::vector<Table> analysis_tables(const Json& report) {
  const auto has = [&](const char* key) { return report.contains(key) && !report[key].is_null(); };
  std::vector<Table> tables;
  if (has("intervals") || has("at_clone_share")) tables.push_back(intervals_table(report));
  if (has("baselines")) tables.push_back(baselines_table(report));
  if (has("twins")) tables.push_back(twins_table(report["twins"]));
  if (has("map_at_r") && report["map_at_r"].is_object())
    tables.push_back(retrieval_table(report["map_at_r"]));
  return tables;
}

}  // namespace magnet
