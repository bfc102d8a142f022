#include <fmt/format.h>

#include <array>
#include <numeric>

#include "base/settings.h"
#include "eval/benchmark.h"
#include "eval/tables.h"
#include "graphs/clone_type.h"
#include "report/pages.h"
#include "report/run_files.h"
#include "report/series.h"
#include "train/run_folder.h"

namespace magnet::report {
namespace {

// The MAGNET paper's Table III, on BigCloneBench. Its ST3 includes VST3.
constexpr std::array<double, kCloneTypeNames.size()> kPaperRecall = {1, 1, 1, 1, 1, 0.97};

Chart step_time_chart(const std::vector<Json>& steps) {
  Chart chart{"Milliseconds of a step, on the first rank", "", Mark::bars, {{"time"}}};
  if (steps.empty() || !steps.back().contains("seconds")) return chart;
  for (const auto& phase : steps.back()["seconds"].items()) {
    double sum = 0;
    size_t count = 0;
    for (const Json& row : steps) {
      if (!row.contains("seconds")) continue;
      sum += row["seconds"].at(phase.key()).get<double>();
      ++count;
    }
    chart.series[0].points.push_back(
        {static_cast<double>(chart.categories.size()), 1000 * sum / count});
    chart.categories.push_back(phase.key());
  }
  return chart;
}

Chart validation_chart(const std::vector<Json>& validations) {
  Chart chart{.title = "Validation", .x_label = "step"};
  for (const auto& [title, key] : {std::pair{"F1", "f1"},
                                   {"precision", "precision"},
                                   {"recall", "recall"},
                                   {"MAP@R", "map_at_r"},
                                   {"average precision", "average_precision"}}) {
    if (!validations.empty() && validations.front().contains(key))
      chart.series.push_back(over_steps(title, validations, key));
  }
  return chart;
}

void add_training(Page& page, const std::vector<Json>& steps,
                  const std::vector<Json>& validations) {
  page.add_heading("Training");
  if (steps.empty()) page.add_paragraph("No step has been logged.");
  page.add_charts({{.title = "Loss",
                    .x_label = "step",
                    .series = {over_steps("training objective", steps, "loss"),
                               over_steps("validation, of the score", validations, "loss")},
                    .y_from_zero = true},
                   validation_chart(validations),
                   step_time_chart(steps)});
}

// At any width, but with every part that the paper's model has.
bool is_whole_magnet(const Settings& config) {
  const auto keeps = [&](const char* key, const char* usual) {
    return last_value(config, key, usual) == usual;
  };
  return last_value(config, "model.name") == "magnet" && keeps("model.residual", "true") &&
         keeps("model.self_attention", "true") && keeps("model.cross_attention", "true") &&
         keeps("model.pooling", "set2set") && keeps("model.head", "cosine") &&
         std::ranges::count(last_value(config, "model.views", "ast,cfg,dfg"), ',') == 2;
}

Table types_table(const Json& result, bool with_paper) {
  Table table{"types", "Recall by clone type", {"type", "clones", "found", "recall"}};
  if (with_paper) table.columns.emplace_back("paper");
  for (size_t i = 0; i < kCloneTypeNames.size(); ++i) {
    const Json& type = result.at("by_type").at(kCloneTypeNames[i]);
    table.rows.push_back(
        {kCloneTypeNames[i], type.at("pairs"), type.at("found"), type.at("recall")});
    if (with_paper) table.rows.back().emplace_back(kPaperRecall[i]);
  }
  return table;
}

Chart types_chart(const Json& result, bool with_paper) {
  Chart chart{"Recall by clone type", "", Mark::bars, {recall_by_type("this model", result)}};
  chart.categories.assign(kCloneTypeNames.begin(), kCloneTypeNames.end());
  if (!with_paper) return chart;
  Series& paper = chart.series.emplace_back(Series{"paper"});
  for (size_t i = 0; i < kPaperRecall.size(); ++i)
    paper.points.push_back({static_cast<double>(i), kPaperRecall[i]});
  return chart;
}

Chart pr_chart(const Json& result) {
  Chart chart{"Precision against recall",
              "recall",
              Mark::line,
              {precision_against_recall("any threshold", result), {"the model's"}}};
  if (!chart.is_empty() && !result.at("precision").is_null()) {
    chart.series[1].points.push_back({result.at("recall"), result.at("precision")});
  }
  return chart;
}

Chart histogram_chart(const Json& result) {
  Chart chart{"Scores, as shares of their kind", "score", Mark::area};
  if (!result.contains("histogram")) return chart;
  chart.threshold = result.at("threshold");
  const Json& histogram = result["histogram"];
  for (const char* kind : {"clones", "others"}) {
    const std::vector<double> counts = histogram.at(kind);
    const double total = std::reduce(counts.begin(), counts.end());
    std::vector<Point>& outline = chart.series.emplace_back(Series{kind}).points;
    for (size_t edge = 0; total > 0 && edge <= counts.size(); ++edge) {
      const double x =
          std::lerp(histogram.at("low").get<double>(), histogram.at("high").get<double>(),
                    static_cast<double>(edge) / counts.size());
      outline.push_back({x, edge == 0 ? 0 : counts[edge - 1] / total});
      outline.push_back({x, edge == counts.size() ? 0 : counts[edge] / total});
    }
  }
  return chart;
}

void add_result(Page& page, const std::string& heading, const Json& result, bool with_paper) {
  const auto text = [&](const char* key) { return cell_text(result.at(key)); };
  page.add_heading(heading);
  std::string summary =
      fmt::format("F1 {}, precision {} and recall {} on {} pairs, at threshold {}.", text("f1"),
                  text("precision"), text("recall"), text("pairs"), text("threshold"));
  if (result.at("not_scored") != 0)
    summary += fmt::format(" {} more pairs were not scored.", text("not_scored"));
  if (with_paper) {
    summary +=
        " The MAGNET paper's figures are for the full BigCloneBench test list, and its ST3 "
        "includes VST3.";
  }
  page.add_paragraph(summary);
  page.add_charts({types_chart(result, with_paper), pr_chart(result), histogram_chart(result)});
  std::vector<Table> tables = analysis_tables(result);
  tables.insert(tables.begin(), types_table(result, with_paper));
  for (Table& table : tables) table.name = text("split") + "-" + table.name;
  page.add_tables(tables);
}

void add_mistakes(Page& page, const std::string& heading, const Json& mistakes) {
  if (mistakes.empty()) return;
  page.add_heading(heading);
  const auto listing = [](const Json& side) {
    const std::string code = side.at("code");
    return Listing{side.at("id"), code.empty() ? "The data set keeps no code." : code};
  };
  for (const Json& mistake : mistakes) {
    const Json& type = mistake.at("type");
    page.add_listings(
        fmt::format("Score {}{}: {} and {}", cell_text(mistake.at("score")),
                    type.is_null() ? "" : ", " + cell_text(type),
                    cell_text(mistake.at("a").at("id")), cell_text(mistake.at("b").at("id"))),
        {listing(mistake["a"]), listing(mistake["b"])}, &mistake == &mistakes.front());
  }
}

}  // namespace

Page run_page(const std::filesystem::path& run) {
  Page page("Run " + canonical(run).filename().string());
  const std::vector<Json> validations = read_rows(run / kValidationFileName);
  add_training(page, read_rows(run / kMetricsFileName), validations);

  const Json results = read_object(run / kResultsFileName);
  const bool is_magnet = is_whole_magnet(read_yaml_settings(run / kConfigFileName));
  for (const auto& [split, result] : results.items()) {
    add_result(page, "Split " + split, result,
               is_magnet && result.value("benchmark", "") == kBigCloneBenchTest);
  }
  const auto best = std::find_if(validations.rbegin(), validations.rend(),
                                 [](const Json& row) { return row.at("best").get<bool>(); });
  if (results.empty() && best != validations.rend()) {
    add_result(page, "The best validation, at step " + cell_text(best->at("step")), *best,
               /*with_paper=*/false);
  }
  const Json mistakes = read_object(run / kMistakesFileName);
  for (const auto& [split, kinds] : mistakes.items()) {
    add_mistakes(page, "The worst false alarms in " + split, kinds.at("false_alarms"));
    add_mistakes(page, "The worst missed clones in " + split, kinds.at("missed_clones"));
  }
  page.add_heading("Settings");
  page.add_listings(kConfigFileName, {{"", read_file(run / kConfigFileName)}}, /*open=*/false);
  return page;
}

}  // namespace magnet::report
