#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>

#include "data/dataset.h"
#include "eval/metrics.h"

namespace magnet {

// A model's result on one split.
struct Report {
  std::string split;
  Metrics metrics;
  uint64_t not_scored = 0;  // pairs that preprocessing had to leave out
  nlohmann::ordered_json analysis = nlohmann::ordered_json::object();  // more fields, from Judge

  nlohmann::ordered_json to_json() const;

  // The figures, the table of recall by clone type, and those of the analysis.
  std::string to_text() const;

  // The same on one line, for a log.
  std::string to_line() const;
};

// An object with each report under its split's name.
nlohmann::ordered_json reports_to_json(const std::vector<Report>& reports);

// CodeXGLUE's `id<TAB>id<TAB>0|1`, in the source's order.
void write_predictions(const std::filesystem::path& path, const Dataset& data,
                       const ScoredPairs& scored, double threshold);

// `id<TAB>id<TAB>score`.
void write_scores(const std::filesystem::path& path, const Dataset& data,
                  const ScoredPairs& scored);

}  // namespace magnet
