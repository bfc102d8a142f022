#pragma once

#include <deque>
#include <string>
#include <vector>

#include "train/config.h"

namespace magnet {

// The data sets of a run: `data`, which also judges the model, and then those of `mix.data`.
class TrainingData {
 public:
  // Throws InputError unless each has a training split that the objective can learn from.
  explicit TrainingData(const TrainConfig& config);

  const Dataset& main() const { return opened_.front(); }
  const std::vector<TrainingSet>& sets() const { return sets_; }

  // Such as "120 fragments of 2 data sets".
  std::string describe() const;

  // The first one's, with the languages of all.
  Reading reading() const;

 private:
  std::deque<Dataset> opened_;
  std::vector<TrainingSet> sets_;
};

// Throws InputError unless the data has the splits that the config names to judge the model, fit
// for that. Returns the metric by which to validate, or nothing if there is no such split.
std::string check_judging_splits(const TrainConfig& config, const Dataset& data);

// Adds those that it lacks.
void add_languages(Reading& reading, const std::vector<Language>& languages);

// False for a split that is missing, or is only a list of fragments.
bool has_labels(const Dataset& data, const std::string& split);

}  // namespace magnet
