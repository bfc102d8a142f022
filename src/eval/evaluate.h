#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "dist/world.h"
#include "eval/options.h"
#include "eval/report.h"
#include "runtime/options.h"

namespace magnet {

struct EvalRequest {
  std::filesystem::path model;
  std::filesystem::path data;
  std::string split = "test";
  // The model's own threshold is used, unless one is given or another split is to choose it.
  std::optional<double> threshold;
  std::string tune_on;
  std::string train_split;  // empty for the model's own
  std::filesystem::path details;
  std::filesystem::path predictions;
  std::filesystem::path scores;
  std::filesystem::path embeddings;
  RuntimeOptions runtime;
  ScoringOptions scoring;
  AnalysisOptions analysis;
};

// Evaluates a saved model on any data set. A collective.
Report evaluate(const EvalRequest& request, World& world);

}  // namespace magnet
