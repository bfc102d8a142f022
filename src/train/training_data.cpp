#include "train/training_data.h"

#include <algorithm>

#include "base/error.h"
#include "data/reading_differences.h"
#include "eval/class_pairs.h"

namespace magnet {
namespace {

std::string choose_metric(const TrainConfig& config, const Dataset& data) {
  const ValidationOptions& options = config.validation;
  std::string wanted = options.metric == "auto" ? config.objective->metric() : options.metric;
  const auto has_mates = [](const std::vector<uint32_t>& members) { return members.size() > 1; };
  if (wanted != "map_at_r" || std::ranges::any_of(members_by_class(data, options.split), has_mates))
    return wanted;
  if (options.metric == "auto") return "average_precision";
  throw InputError("eval.metric=map_at_r needs classes, and split {} has none with two fragments",
                   options.split);
}

}  // namespace

bool has_labels(const Dataset& data, const std::string& split) {
  if (!data.has_split(split)) return false;
  const SplitInfo& info = data.split(split);
  return info.members == 0 || info.pairs + info.lost_pairs + info.class_count > 0;
}

TrainingData::TrainingData(const TrainConfig& config) {
  std::vector<std::string> folders = {config.data};
  folders.insert(folders.end(), config.mix.data.begin(), config.mix.data.end());
  const std::string& split = config.loop.split;
  for (const std::string& folder : folders) {
    Dataset& data = opened_.emplace_back(folder, (config.loop.cache_mb << 20) / folders.size());
    data.require(config.model->inputs().views);
    try {
      sets_.push_back({data, split, config.objective->fragments(data, split)});
    } catch (const InputError& unfit) {
      throw InputError("{}: {}", folder, unfit.what());
    }
    if (data.reading().basic_blocks != main().reading().basic_blocks) {
      throw InputError("{} and {} cannot be mixed: only one was made with --basic-blocks",
                       config.data, folder);
    }
    warn_of_other_reading(main().reading(), config.data, data.reading(), folder,
                          "the model will read new code as " + config.data + " does");
  }
}

std::string TrainingData::describe() const {
  size_t fragments = 0;
  for (const TrainingSet& set : sets_) fragments += set.fragments.size();
  return fmt::format("{} fragments{}", fragments,
                     sets_.size() > 1 ? fmt::format(" of {} data sets", sets_.size()) : "");
}

Reading TrainingData::reading() const {
  Reading all = main().reading();
  for (const Dataset& data : opened_) add_languages(all, data.reading().languages);
  return all;
}

// A data set need not have the default validation and test splits, or labels in them, but any other
// name that is missing is a mistake.
std::string check_judging_splits(const TrainConfig& config, const Dataset& data) {
  const ValidationOptions defaults;
  if (config.validation.final_splits != defaults.final_splits) {
    for (const std::string& name : config.validation.final_splits) data.split(name);
  }
  const std::string& name = config.validation.split;
  if (name.empty() || (name == defaults.split && !has_labels(data, name))) {
    if (config.analysis.clone_share == 0) return "";
    throw InputError("eval.clone_share needs a validation split to choose its threshold");
  }
  require_both_labels(data, name);
  return choose_metric(config, data);
}

void add_languages(Reading& reading, const std::vector<Language>& languages) {
  for (const Language language : languages) {
    if (std::ranges::count(reading.languages, language) == 0) reading.languages.push_back(language);
  }
}

}  // namespace magnet
