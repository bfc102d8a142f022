#include "sweep/journal.h"

#include <fstream>
#include <unordered_set>

#include "base/error.h"
#include "base/files.h"

namespace magnet::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStarted = "started";
constexpr const char* kFigure = "f1";  // whatever the plan's metric is
constexpr std::string_view kScored = "scored";
constexpr std::string_view kFailed = "failed";

std::string file_name(Job job, std::string_view kind) {
  return fmt::format("{:04}-{}.{}", job.trial, job.rung + 1, kind);
}

}  // namespace

Journal::Journal(fs::path folder, const Plan& plan)
    : folder_(std::move(folder)), trials_(plan.trials()), rungs_(plan.rungs()) {}

History Journal::read() {
  std::unordered_set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_)) names.insert(entry.path().filename());

  History history(trials_);
  for (size_t trial = 0; trial < trials_; ++trial) {
    TrialHistory& past = history[trial];
    Job job{trial, 0};
    for (; job.rung < rungs_ && names.contains(file_name(job, kScored)); ++job.rung) {
      past.scores.push_back(score(job));
    }
    past.rungs_started = job.rung + (names.contains(file_name(job, kStarted)) ? 1 : 0);
    // Another process may have forgotten the failure since the listing.
    if (!names.contains(file_name(job, kFailed))) continue;
    if (std::ifstream reason(file(job, kFailed)); reason)
      std::getline(reason, past.failure.emplace());
  }
  return history;
}

bool Journal::has_ended(Job job) const {
  return fs::exists(file(job, kScored)) || fs::exists(file(job, kFailed));
}

std::optional<size_t> Journal::last_failed(const History& history) const {
  std::optional<size_t> last;
  auto latest = fs::file_time_type::min();
  for (size_t trial = 0; trial < trials_; ++trial) {
    if (!history[trial].failure) continue;
    std::error_code forgotten;  // then the time is the earliest
    const auto time =
        fs::last_write_time(file({trial, history[trial].scores.size()}, kFailed), forgotten);
    if (time < latest) continue;
    latest = time;
    last = trial;
  }
  return last;
}

void Journal::record_start(Job job) const {
  write_atomically(file(job, kStarted), "");
}

void Journal::record_score(Job job, const Score& score) const {
  const nlohmann::json json = {{kFigure, score.figure},
                               {"loss", score.loss},
                               {"step", score.step},
                               {"seconds", score.seconds}};
  write_atomically(file(job, kScored), json.dump() + "\n");
}

void Journal::record_failure(Job job, const std::string& reason) const {
  write_atomically(file(job, kFailed), reason + "\n");
}

void Journal::forget_failures() {
  const History history = read();
  for (size_t trial = 0; trial < trials_; ++trial) {
    if (history[trial].failure) fs::remove(file({trial, history[trial].scores.size()}, kFailed));
  }
}

fs::path Journal::file(Job job, std::string_view kind) const {
  return folder_ / file_name(job, kind);
}

const Score& Journal::score(Job job) {
  if (const auto known = scores_.find(job); known != scores_.end()) return known->second;
  const fs::path path = file(job, kScored);
  try {
    const auto json = nlohmann::json::parse(read_file(path));
    return scores_[job] = {json.at(kFigure), json.at("loss"), json.at("step"), json.at("seconds")};
  } catch (const nlohmann::json::exception&) {
    throw InputError("{} is damaged: delete it, and the trial is scored again", path.string());
  }
}

}  // namespace magnet::sweep
