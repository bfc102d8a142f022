#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>

namespace magnet {

// One job's rows in its run's jobs.jsonl: how it started, and how it ended. Any rank may add one.
class JobLog {
 public:
  static constexpr const char* kStarted = "started";
  static constexpr const char* kStopped = "stopped";
  static constexpr const char* kFailed = "failed";
  static constexpr const char* kFinished = "finished";

  // `job` tells it from the run's other jobs.
  JobLog(const std::filesystem::path& run, std::string job);

  // A row that cannot be written is left out, since the fault that it reports may be a full disk.
  void add(const char* event, const nlohmann::ordered_json& details = {}) const;

 private:
  std::filesystem::path path_;
  std::string job_;
};

// The rows of the run's newest job, each under its event, and the newest failure of any job.
struct JobHistory {
  nlohmann::ordered_json newest = nlohmann::ordered_json::object();
  nlohmann::ordered_json last_failure;

  explicit JobHistory(const std::filesystem::path& run);
};

}  // namespace magnet
