#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>

#include "train/run.h"

namespace magnet {

// Writes the run's whole state as one atomic file, then removes all but the newest few.
void save_checkpoint(const Run& run);

class Checkpoint {
 public:
  // The newest of the run that `config` names, if it has one. A collective. One that was made with
  // another recipe or data set is an InputError.
  static std::optional<Checkpoint> latest(const TrainConfig& config, const Dataset& data,
                                          Communicator& ranks);

  Detector detector(uint64_t seed, const Placement& placement) const;
  Position position() const;

  // The optimiser, the schedule and the hooks.
  void restore(Run& run) const;

 private:
  explicit Checkpoint(const std::filesystem::path& path);

  std::string origin_;
  TensorFile content_;
  nlohmann::json state_;
};

}  // namespace magnet
