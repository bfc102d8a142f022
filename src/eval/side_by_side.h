#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "dist/world.h"
#include "eval/options.h"
#include "runtime/options.h"

namespace magnet {

struct Entrant {
  std::filesystem::path model;  // a model file or a run folder
  std::filesystem::path data;
};

struct SideBySideRequest {
  std::vector<Entrant> entrants;
  std::string split = "test";
  std::string tune_on;  // empty to keep each model's own threshold
  RuntimeOptions runtime;
  ScoringOptions scoring;
};

// Judges the models on the pairs that all of them score, and tests each against the first. Returns
// the JSON that docs/evaluation.md describes. A collective.
nlohmann::ordered_json evaluate_side_by_side(const SideBySideRequest& request, World& world);

}  // namespace magnet
