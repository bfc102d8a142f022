#pragma once

#include <string>
#include <vector>

#include "sweep/history.h"
#include "sweep/plan.h"

namespace magnet::sweep {

// Of candidates that differ in nothing, for tests that train nothing.
inline Plan blank_plan(size_t candidates, std::vector<int64_t> seeds = {1}, Halving halving = {}) {
  Plan plan;
  plan.base = parse_overrides({"data=data", "out=out"});
  plan.candidates.resize(candidates);
  plan.seeds = std::move(seeds);
  plan.halving = std::move(halving);
  return plan;
}

// A trial with one F1 for each finished rung.
inline TrialHistory scored(const std::vector<double>& f1s) {
  TrialHistory trial;
  for (const double f1 : f1s) trial.scores.push_back({.figure = f1});
  trial.rungs_started = f1s.size();
  return trial;
}

inline TrialHistory failed_after(const std::vector<double>& f1s, const std::string& reason = "no") {
  TrialHistory trial = scored(f1s);
  ++trial.rungs_started;
  trial.failure = reason;
  return trial;
}

}  // namespace magnet::sweep
