#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>

#include "train/run.h"

namespace magnet {

// Writes the run's whole state as one atomic file, unless the newest holds it already, and removes
// those that are no longer needed. A collective.
void save_checkpoint(Run& run);

class Checkpoint {
 public:
  // The newest whole one of the run that `config` names, if it has any. Newer, damaged ones are set
  // aside with a warning. One of another recipe or data set is an InputError, and so is a run with
  // damaged ones only. A collective.
  static std::optional<Checkpoint> latest(const TrainConfig& config, const TrainingData& data,
                                          Communicator& ranks);

  // Throws InputError if it is missing or damaged.
  Checkpoint(const std::filesystem::path& run, int64_t step);

  Detector detector(uint64_t seed, const Placement& placement) const;
  Pupil pupil(const TrainConfig& config, const TrainingData& data,
              const Placement& placement) const;
  int64_t step() const;

  // The objectives come first, since the length of an epoch may depend on them.
  void restore(Mixture& mixture) const;
  // The optimiser, the schedule and the hooks.
  void restore(Run& run) const;

 private:
  static std::optional<Checkpoint> newest_whole(const std::filesystem::path& run);
  void require_same_run(const TrainConfig& config, const TrainingData& data) const;

  std::string origin_;
  TensorFile content_;
  nlohmann::json state_;
};

}  // namespace magnet
