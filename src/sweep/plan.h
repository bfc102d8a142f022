#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sweep/sweep_file.h"

namespace magnet::sweep {

// One point of the space. Its trials differ in their seed alone.
struct Candidate {
  std::string variant;
  Settings settings;
  std::vector<nlohmann::json> values;  // of Plan::keys, as the trainer reads them
};

// One trial's way up to one rung. Both count from zero.
struct Job {
  size_t trial = 0;
  size_t rung = 0;

  auto operator<=>(const Job&) const = default;
};

// All trials of a sweep. Those of one candidate are numbered together.
struct Plan {
  Settings base;
  std::vector<std::string> keys;  // that are varied
  std::vector<Candidate> candidates;
  std::vector<int64_t> seeds;
  Halving halving;
  int64_t ranks = 1;
  std::string metric = "f1";  // of validation, by which trials are ranked
  // All that decides the results, in the user's terms. It may not change when a sweep is resumed.
  std::map<std::string, std::string> definition;

  size_t trials() const { return candidates.size() * seeds.size(); }
  // Without halving, the config's own budget is the only rung.
  size_t rungs() const { return std::max<size_t>(1, halving.rungs.size()); }
  size_t candidate_of(size_t trial) const { return trial / seeds.size(); }
  size_t first_trial_of(size_t candidate) const { return candidate * seeds.size(); }
  int64_t seed_of(size_t trial) const { return seeds[trial % seeds.size()]; }

  // What `magnet train` is told, but for the seed and the run folder.
  Settings settings(size_t candidate, size_t rung) const;

  // The same, with what `train.init_from` hands down. It reads that model.
  Settings inherited_settings(size_t candidate, size_t rung) const;

  // The metric as a text or a heading calls it.
  std::string metric_title() const;

  // Such as "no_cfg: model.width=32".
  std::string describe(size_t candidate) const;
};

// Such as "model.width=32 seed=1".
std::string settings_text(const Settings& settings);

// `overrides` come from the command line. Touches no file, and checks no trial.
Plan make_plan(const SweepFile& file, const Settings& overrides);

// One line for each entry in which the definitions differ.
std::vector<std::string> differences(const Plan& earlier, const Plan& now);

std::string plan_to_text(const Plan& plan);
// `origin` names the file in errors.
Plan plan_from_text(const std::string& text, const std::string& origin);

}  // namespace magnet::sweep
