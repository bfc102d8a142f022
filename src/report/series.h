#pragma once

// What the charts of one run and of several draw from a run's figures.

#include <string>
#include <vector>

#include "graphs/clone_type.h"
#include "report/chart.h"
#include "report/run_files.h"

namespace magnet::report {

inline Series over_steps(const std::string& name, const std::vector<Json>& rows, const char* key) {
  Series series{name};
  for (const Json& row : rows) {
    if (row.at(key).is_number()) series.points.push_back({row.at("step"), row[key]});
  }
  return series;
}

// For a chart whose categories are the clone types.
inline Series recall_by_type(const std::string& name, const Json& result) {
  Series series{name};
  for (size_t i = 0; i < kCloneTypeNames.size(); ++i) {
    const Json& recall = result.at("by_type").at(kCloneTypeNames[i]).at("recall");
    if (recall.is_number()) series.points.push_back({static_cast<double>(i), recall});
  }
  return series;
}

inline Series precision_against_recall(const std::string& name, const Json& result) {
  Series series{name};
  if (result.value("pr_curve", Json()).is_null()) return series;
  const Json& curve = result["pr_curve"];
  for (size_t i = 0; i < curve.at("recall").size(); ++i)
    series.points.push_back({curve["recall"][i], curve.at("precision").at(i)});
  return series;
}

}  // namespace magnet::report
