#include "train/splits.h"

#include "base/error.h"
#include "eval/evaluate.h"

namespace magnet {

// A data set need not have the default validation and test splits, but any other name that is
// missing is a mistake.
bool check_splits(const TrainConfig& config, const Dataset& data) {
  if (data.split(config.loop.split).pairs == 0) {
    const uint64_t lost = data.split(config.loop.split).lost_pairs;
    throw InputError(
        "split {} of {} has no pairs{}", config.loop.split, config.data,
        lost == 0 ? "" : " with the graphs that the model reads; the .jsonl files there say why");
  }
  const ValidationOptions defaults;
  if (config.validation.final_splits != defaults.final_splits) {
    for (const std::string& name : config.validation.final_splits) data.split(name);
  }
  const std::string& name = config.validation.split;
  if (name.empty() || (name == defaults.split && !data.has_split(name))) {
    if (config.analysis.clone_share == 0) return false;
    throw InputError("eval.clone_share needs a validation split to choose its threshold");
  }
  require_both_labels(data.split(name));
  return true;
}

}  // namespace magnet
