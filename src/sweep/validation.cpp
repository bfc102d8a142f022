#include "sweep/validation.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "data/dataset.h"
#include "eval/evaluate.h"
#include "train/config.h"

namespace magnet::sweep {
namespace {

void check_splits(const TrainConfig& config, const Dataset& data) {
  if (data.split(config.loop.split).pairs == 0) {
    throw InputError("split {} of {} has no pairs", config.loop.split, config.data);
  }
  const ValidationOptions& validation = config.validation;
  if (validation.split.empty() || validation.split == "test") {
    throw InputError("trials are ranked on eval.split, which must be neither empty nor `test`");
  }
  require_both_labels(data.split(validation.split));
  if (validation.final_splits == ValidationOptions().final_splits) return;
  for (const std::string& name : validation.final_splits) data.split(name);
}

}  // namespace

void validate_and_complete(Plan& plan) {
  std::map<std::string, Dataset> data_sets;
  for (size_t index = 0; index < plan.candidates.size(); ++index) {
    try {
      const TrainConfig config(plan.settings(index, plan.rungs() - 1));
      check_splits(config, data_sets.try_emplace(config.data, config.data).first->second);
      if (plan.seeds.empty()) plan.seeds = {config.seed};
      const nlohmann::json values = config.schema.values();
      for (const std::string& key : plan.keys) {
        plan.candidates[index].values.push_back(values.value(key, nlohmann::json()));
      }
    } catch (const InputError& error) {
      if (plan.describe(index).empty()) throw;
      throw InputError("{}\n  in the trials of {}", error.what(), plan.describe(index));
    }
  }
  std::set<std::string> fingerprints;
  for (const auto& entry : data_sets) fingerprints.insert(entry.second.fingerprint());
  plan.definition["the data's fingerprint"] = fmt::to_string(fmt::join(fingerprints, ", "));
}

}  // namespace magnet::sweep
