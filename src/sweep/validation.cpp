#include "sweep/validation.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "data/samplers/sampler.h"
#include "train/splits.h"

namespace magnet::sweep {
namespace {

// Checks what many trials share only once.
class InputCheck {
 public:
  void operator()(const TrainConfig& config) {
    const Dataset& data = data_sets_.try_emplace(config.data, config.data).first->second;
    if (config.validation.split.empty() || config.validation.split == "test") {
      throw InputError("trials are ranked on eval.split, which must be neither empty nor `test`");
    }
    data.split(config.validation.split);
    check_splits(config, data);
    if (!config.init_from.empty() && !std::filesystem::exists(config.init_from)) {
      throw InputError("train.init_from: there is no {}", config.init_from);
    }
    const BatchOptions& batches = config.loop.batches;
    if (batches.sampler == "block" &&
        blocks_.emplace(config.data, config.loop.split, batches.block_fragments).second) {
      make_block_sampler(data, config.loop.split, 0, batches.block_fragments);
    }
  }

  std::string fingerprints() const {
    std::set<std::string> distinct;
    for (const auto& entry : data_sets_) distinct.insert(entry.second.fingerprint());
    return fmt::to_string(fmt::join(distinct, ", "));
  }

 private:
  std::map<std::string, Dataset> data_sets_;
  std::set<std::tuple<std::string, std::string, int64_t>> blocks_;
};

}  // namespace

void validate_and_complete(Plan& plan) {
  InputCheck check_input;
  for (size_t index = 0; index < plan.candidates.size(); ++index) {
    try {
      const TrainConfig config(plan.settings(index, plan.rungs() - 1));
      check_input(config);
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
