#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "graphs/clone_type.h"
#include "report/pages.h"
#include "report/run_files.h"
#include "sweep/results.h"
#include "train/run_folder.h"

namespace magnet::report {
namespace {

using sweep::History;
using sweep::Plan;

constexpr double kLeastRatioForLogAxis = 10;

// The candidate's name and values, under describing_columns().
std::vector<Table::Cell> describing_cells(const Plan& plan, size_t candidate) {
  const sweep::Candidate& own = plan.candidates[candidate];
  std::vector<Table::Cell> cells = {own.variant.empty() ? std::to_string(candidate) : own.variant};
  cells.insert(cells.end(), own.values.begin(), own.values.end());
  return cells;
}

std::vector<std::string> describing_columns(const Plan& plan) {
  std::vector<std::string> columns = {"candidate"};
  columns.insert(columns.end(), plan.keys.begin(), plan.keys.end());
  return columns;
}

Table leaderboard_table(const Plan& plan, const History& history) {
  Table table{"leaderboard", "By validation " + plan.metric_title(), describing_columns(plan)};
  table.columns.insert(table.columns.begin(), "rank");
  // The scores come before the parameters, which may be too many for the page's width.
  table.columns.insert(table.columns.begin() + 2, {plan.metric_title(), "std", "seeds", "rung"});
  for (const sweep::Standing& standing : leaderboard(plan, history)) {
    std::vector<Table::Cell> row = describing_cells(plan, standing.candidate);
    row.insert(row.begin(), table.rows.size() + 1);
    row.insert(row.begin() + 2,
               {standing.mean_figure, standing.spread ? Json(*standing.spread) : Json(),
                standing.seeds, standing.rung + 1});
    table.rows.push_back(std::move(row));
  }
  return table;
}

// A dot for each trial, at the first rung: only there have all had the same budget.
Chart chart_against(const std::string& name, const std::vector<Json>& value_of_candidate,
                    const Plan& plan, const History& history) {
  Chart chart{name, "", Mark::dots, {{"trials"}}};
  const bool is_number = std::ranges::all_of(value_of_candidate, &Json::is_number);
  std::vector<double> places;
  for (const Json& value : value_of_candidate) {
    const auto known = std::ranges::find(chart.categories, cell_text(value));
    places.push_back(is_number ? value.get<double>() : known - chart.categories.begin());
    if (!is_number && known == chart.categories.end()) chart.categories.push_back(cell_text(value));
  }
  const auto [least, most] = std::ranges::minmax(places);
  chart.log_x = is_number && least > 0 && most >= kLeastRatioForLogAxis * least;
  for (size_t trial = 0; trial < history.size(); ++trial) {
    if (history[trial].scores.empty()) continue;
    chart.series[0].points.push_back(
        {places[plan.candidate_of(trial)], history[trial].scores[0].figure});
  }
  return chart;
}

std::vector<Chart> parameter_charts(const Plan& plan, const History& history) {
  std::vector<Chart> charts;
  std::vector<Json> values(plan.candidates.size());
  std::ranges::transform(plan.candidates, values.begin(), &sweep::Candidate::variant);
  if (values.front() != values.back())
    charts.push_back(chart_against("variant", values, plan, history));
  for (size_t key = 0; key < plan.keys.size(); ++key) {
    std::ranges::transform(plan.candidates, values.begin(),
                           [&](const sweep::Candidate& one) { return Json(one.values[key]); });
    charts.push_back(chart_against(plan.keys[key], values, plan, history));
  }
  return charts;
}

std::vector<double> figure_of(const std::vector<Json>& results, const std::string& pointer) {
  std::vector<double> values;
  for (const Json& result : results) {
    const Json& value = result.at(Json::json_pointer(pointer));
    if (value.is_number()) values.push_back(value);
  }
  return values;
}

Json mean_of(const std::vector<double>& values) {
  return values.empty() ? Json() : Json(std::reduce(values.begin(), values.end()) / values.size());
}

Json spread_of(const std::vector<double>& values) {
  if (values.size() < 2) return {};
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (values.size() - 1));
}

// In the plan's order, as the paper's tables are: these scores must rank nothing.
Table final_table(const std::string& split, const std::map<size_t, std::vector<Json>>& by_candidate,
                  const Plan& plan) {
  Table table{split + "-results", "Split " + split + ": means over the seeds",
              describing_columns(plan)};
  table.columns.emplace_back("seeds");
  table.columns.insert(table.columns.end(), kCloneTypeNames.begin(), kCloneTypeNames.end());
  table.columns.insert(table.columns.end(), {"recall", "precision", "F1", "std of F1"});
  for (const auto& [candidate, results] : by_candidate) {
    std::vector<Table::Cell> row = describing_cells(plan, candidate);
    row.emplace_back(results.size());
    for (const std::string_view type : kCloneTypeNames)
      row.push_back(mean_of(figure_of(results, fmt::format("/by_type/{}/recall", type))));
    for (const char* figure : {"/recall", "/precision", "/f1"})
      row.push_back(mean_of(figure_of(results, figure)));
    row.push_back(spread_of(figure_of(results, "/f1")));
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::vector<Table> final_tables(const std::filesystem::path& folder, const Plan& plan,
                                const History& history) {
  std::map<std::string, std::map<size_t, std::vector<Json>>> by_split;
  for (size_t trial = 0; trial < history.size(); ++trial) {
    if (history[trial].scores.size() < plan.rungs()) continue;
    const Json results = read_object(folder / sweep::run_name(trial) / kResultsFileName);
    for (const auto& [split, result] : results.items())
      by_split[split][plan.candidate_of(trial)].push_back(result);
  }
  std::vector<Table> tables;
  tables.reserve(by_split.size());
  for (const auto& [split, results] : by_split) tables.push_back(final_table(split, results, plan));
  return tables;
}

}  // namespace

Page sweep_page(const std::filesystem::path& sweep) {
  const sweep::SweepFolder folder(parse_overrides({"out=" + sweep.string()}));
  const Plan plan = folder.read_plan();
  const History history = sweep::Journal(folder.journal(), plan).read();

  Page page("Sweep " + canonical(sweep).filename().string());
  page.add_paragraph(sweep::Results(plan, history).count_trials() + ".");
  page.add_heading("Leaderboard");
  page.add_tables({leaderboard_table(plan, history)});
  page.add_heading(fmt::format("Validation {} against each parameter", plan.metric_title()));
  page.add_paragraph(plan.rungs() > 1
                         ? "A dot is a trial at the first rung, where all budgets are equal."
                         : "A dot is a trial.");
  page.add_charts(parameter_charts(plan, history));
  if (const std::vector<Table> tables = final_tables(sweep, plan, history); !tables.empty()) {
    page.add_heading("Final splits");
    page.add_paragraph("Recall by clone type, then over all pairs. These figures rank nothing.");
    page.add_tables(tables);
  }
  return page;
}

}  // namespace magnet::report
