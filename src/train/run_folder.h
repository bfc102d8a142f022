#pragma once

#include <filesystem>

#include "base/lease.h"
#include "dist/last_words.h"
#include "dist/watchdog.h"
#include "train/config.h"
#include "train/file_names.h"
#include "train/job_log.h"

namespace magnet {

// A run's folder, claimed for this job. Only the first rank writes to it, but for failures.
class RunFolder {
 public:
  // Creates and claims it, and clears away what a killed job left half done. One that is in use, or
  // that holds files which the run would overwrite, is an InputError. A collective.
  RunFolder(const TrainConfig& config, Communicator& ranks, Watchdog& watchdog);

  const std::filesystem::path& path() const { return path_; }

  // Throws if another job has taken the folder over. Call it before each write.
  void confirm_claim() const { lease_.confirm(); }

  // Writes the resolved config, and removes results that would describe an older model if this job
  // were killed. `details` go into the job's first row.
  void begin(const TrainConfig& config, const nlohmann::ordered_json& details) const;

  // These say in jobs.jsonl how the job has ended. Any rank may call them, from any thread.
  void note_end(const char* event) const;
  void note_failure(const std::string& message) const;

 private:
  void remove_leftovers(const std::filesystem::path& own_board) const;

  std::filesystem::path path_;
  int rank_;
  Lease lease_;
  JobLog jobs_;
  std::optional<LastWords> last_words_;
};

}  // namespace magnet
