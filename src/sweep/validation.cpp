#include "sweep/validation.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "train/inheritance.h"
#include "train/training_data.h"

namespace magnet::sweep {
namespace {

// Checks what many trials share only once.
class InputCheck {
 public:
  // Returns the metric by which the trial is validated.
  std::string operator()(const TrainConfig& config) {
    const Dataset& data = open(config.data);
    if (config.validation.split.empty() || config.validation.split == "test") {
      throw InputError("trials are ranked on eval.split, which must be neither empty nor `test`");
    }
    data.split(config.validation.split);
    const std::string& donor = config.start.init_from;
    if (!donor.empty() && !std::filesystem::exists(donor_path(donor))) {
      throw InputError("train.init_from: there is no {}", donor);
    }
    rehearse(config, config.data);
    for (const std::string& folder : config.mix.data) rehearse(config, folder);
    return check_judging_splits(config, data);
  }

  std::string fingerprints() const {
    std::set<std::string> distinct;
    for (const auto& entry : data_sets_) distinct.insert(entry.second.fingerprint());
    return fmt::to_string(fmt::join(distinct, ", "));
  }

 private:
  const Dataset& open(const std::string& folder) {
    return data_sets_.try_emplace(folder, folder).first->second;
  }

  void rehearse(const TrainConfig& config, const std::string& folder) {
    Schema keys;
    config.objective->declare(keys);
    if (!rehearsed_.emplace(folder, config.loop.split, keys.values().dump()).second) return;
    const Dataset& data = open(folder);
    try {
      config.objective->rehearse(data, config.loop.split);
    } catch (const InputError& unfit) {
      throw InputError("{}: {}", folder, unfit.what());
    }
  }

  std::map<std::string, Dataset> data_sets_;
  std::set<std::tuple<std::string, std::string, std::string>> rehearsed_;
};

}  // namespace

void validate_and_complete(Plan& plan) {
  InputCheck check_input;
  for (size_t index = 0; index < plan.candidates.size(); ++index) {
    try {
      const TrainConfig config(plan.inherited_settings(index, plan.rungs() - 1));
      const std::string metric = check_input(config);
      if (index > 0 && metric != plan.metric) {
        throw InputError("trials would be ranked by both {} and {}: set one eval.metric for all",
                         plan.metric, metric);
      }
      plan.metric = metric;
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
  plan.definition["the data's fingerprint"] = check_input.fingerprints();
}

}  // namespace magnet::sweep
