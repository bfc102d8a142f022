#pragma once

#include <filesystem>

#include "base/lease.h"
#include "dist/watchdog.h"
#include "train/config.h"

namespace magnet {

// The files of a run folder, besides kModelFileName and the checkpoints.
inline constexpr const char* kConfigFileName = "config.yaml";
inline constexpr const char* kMetricsFileName = "metrics.jsonl";
inline constexpr const char* kValidationFileName = "validation.jsonl";
inline constexpr const char* kResultsFileName = "results.json";
inline constexpr const char* kMistakesFileName = "mistakes.json";
inline constexpr const char* kEventsFolderName = "tensorboard";
inline constexpr const char* kLeaseName = ".lease";

// A run's folder, claimed for this job. Only the first rank writes to it.
class RunFolder {
 public:
  // Creates and claims it, and clears away what a killed job left half done. One that is in use, or
  // that holds files which the run would overwrite, is an InputError. A collective.
  RunFolder(const TrainConfig& config, Communicator& ranks, Watchdog& watchdog);

  const std::filesystem::path& path() const { return path_; }

  // Throws if another job has taken the folder over. Call it before each write.
  void confirm_claim() const { lease_.confirm(); }

  // Writes the resolved config, and removes results that would describe an older model if this job
  // were killed.
  void begin(const TrainConfig& config) const;

 private:
  void remove_leftovers(const std::filesystem::path& own_board) const;

  std::filesystem::path path_;
  Lease lease_;
};

}  // namespace magnet
