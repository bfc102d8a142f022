#include "train/job_log.h"

#include <unistd.h>

#include <fstream>
#include <set>

#include "base/json_line.h"
#include "base/process.h"
#include "base/time_of_day.h"
#include "train/file_names.h"

namespace magnet {

JobLog::JobLog(const std::filesystem::path& run, std::string job)
    : path_(run / kJobsFileName), job_(std::move(job)) {}

void JobLog::add(const char* event, const nlohmann::ordered_json& details) const {
  nlohmann::ordered_json row = {{"time", time_of_day()},
                                {"job", job_},
                                {"event", event},
                                {"host", host_name()},
                                {"pid", ::getpid()}};
  if (details.is_object()) row.update(details);
  // A full disk may have torn the last row, which must not take this one with it.
  std::ifstream earlier(path_);
  const bool is_torn = earlier.seekg(-1, std::ios::end) && earlier.get() != '\n';
  std::ofstream(path_, std::ios::app) << (is_torn ? "\n" : "") + json_line(row);
}

JobHistory::JobHistory(const std::filesystem::path& run) {
  std::ifstream file(run / kJobsFileName);
  std::set<std::string> seen;
  std::string newest_job;
  for (std::string line; std::getline(file, line);) {
    auto row = nlohmann::ordered_json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!row.is_object() || !row["job"].is_string() || !row["event"].is_string()) continue;
    const std::string job = row["job"], event = row["event"];
    if (seen.insert(job).second) {
      newest_job = job;
      newest.clear();
    }
    // A suspended job may wake after its successor has begun. And the first of several failures is
    // the cause of the others.
    if (job != newest_job || newest.contains(event)) continue;
    newest[event] = row;
    if (event == JobLog::kFailed) last_failure = row;
  }
}

}  // namespace magnet
