#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/settings.h"
#include "report/pages.h"
#include "report/series.h"
#include "train/run_folder.h"

namespace magnet::report {
namespace {

constexpr const char* kHowTested =
    "The difference is a run's F1 less the first run's, and low and high bound its 95% interval. "
    "Gained pairs are those that only this run gets right, and lost pairs those that only the "
    "first does. The interval and p come from resampling the fragments, and p is corrected for "
    "the number of runs. The test is of these trained models: it leaves out how much a recipe "
    "varies from one seed to the next.";

std::string name_of_run(const Json& run) {
  return run.at("name");
}

Table figures_table(const Json& comparison) {
  Table table{"comparison",
              fmt::format("Split {}, on {} pairs: F1 against the first run's, with a 95% interval",
                          cell_text(comparison.at("split")), cell_text(comparison.at("pairs"))),
              {"run", "model", "precision", "recall", "F1", "average precision", "difference",
               "low", "high", "p", "gained", "lost"}};
  for (const Json& run : comparison.at("runs")) {
    std::vector<Table::Cell>& row = table.rows.emplace_back();
    for (const char* key : {"name", "model", "precision", "recall", "f1", "average_precision"})
      row.push_back(run.at(key));
    if (const Json& test = run.at("against_first"); !test.is_null()) {
      row.insert(row.end(), {test.at("f1"), test.at("interval").at(0), test.at("interval").at(1),
                             test.at("p"), test.at("gained"), test.at("lost")});
    }
    row.resize(table.columns.size());
  }
  return table;
}

Table recalls_table(const Json& runs) {
  Table table{"comparison-types", "Recall by clone type", {"type", "clones"}};
  for (const Json& run : runs) table.columns.push_back(name_of_run(run));
  for (const std::string_view type : kCloneTypeNames) {
    table.rows.push_back({type, runs.front().at("by_type").at(type).at("pairs")});
    for (const Json& run : runs)
      table.rows.back().push_back(run.at("by_type").at(type).at("recall"));
  }
  return table;
}

// Of the runs that are folders. A key that a run lacks is an empty cell.
Table settings_table(const Json& runs) {
  Table table{"comparison-settings", "Settings that differ", {"key"}};
  std::map<std::string, std::vector<Table::Cell>> values;
  for (const Json& run : runs) {
    const auto config = std::filesystem::path(name_of_run(run)) / kConfigFileName;
    if (!exists(config)) continue;
    for (const Setting& setting : read_yaml_settings(config)) {
      values[setting.key].resize(table.columns.size() - 1);
      values[setting.key].emplace_back(setting.value);
    }
    table.columns.push_back(name_of_run(run));
  }
  values.erase("out");
  for (auto& [key, row] : values) {
    row.resize(table.columns.size() - 1);
    if (std::ranges::count(row, row.front()) == std::ssize(row)) continue;
    row.insert(row.begin(), Json(key));
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::vector<Chart> comparison_charts(const Json& runs) {
  Chart types{"Recall by clone type", "", Mark::bars};
  types.categories.assign(kCloneTypeNames.begin(), kCloneTypeNames.end());
  Chart curves{"Precision against recall", "recall"}, validation{"Validation F1", "step"};
  for (const Json& run : runs) {
    const std::string name = name_of_run(run);
    types.series.push_back(recall_by_type(name, run));
    curves.series.push_back(precision_against_recall(name, run));
    validation.series.push_back(
        over_steps(name, read_rows(std::filesystem::path(name) / kValidationFileName), "f1"));
  }
  return {types, curves, validation};
}

}  // namespace

Page comparison_page(const Json& comparison) {
  const Json& runs = comparison.at("runs");
  Page page(fmt::format("{} runs compared", runs.size()));
  page.add_tables({figures_table(comparison)});
  for (const Json& caveat : comparison.at("caveats")) page.add_paragraph(caveat);
  page.add_paragraph(kHowTested);
  page.add_charts(comparison_charts(runs));
  std::vector<Table> tables = {recalls_table(runs), settings_table(runs)};
  if (tables.back().rows.empty()) tables.pop_back();
  page.add_tables(tables);
  return page;
}

}  // namespace magnet::report
