#include "train/run_folder.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "models/model_file.h"
#include "train/checkpoint_files.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfigHeading = "# Written by `magnet train`: every key of this run.\n";
constexpr const char* kBoardPrefix = "pulses-";
constexpr const char* kEarlierBoardPrefix = ".ranks-";
constexpr std::array kFileNames = {kConfigFileName,     kModelFileName,   kMetricsFileName,
                                   kValidationFileName, kResultsFileName, kMistakesFileName};

// With no checkpoint to resume from, the folder may hold only the start of this very run.
void protect_earlier_files(const TrainConfig& config) {
  const fs::path folder = config.out;
  const fs::path resolved = folder / kConfigFileName;
  const bool is_run =
      fs::is_regular_file(resolved) && read_file(resolved).starts_with(kConfigHeading);
  for (const char* name : kFileNames) {
    if (is_run || !fs::exists(folder / name)) continue;
    throw InputError("{} is not from a run, and would be overwritten: choose another out=",
                     (folder / name).string());
  }
  if (!fs::exists(folder / kModelFileName)) return;
  if (fs::exists(folder / kResultsFileName)) {
    throw InputError("{} holds a model but no checkpoint to resume from: choose another out=",
                     config.out);
  }
  config.require_same_recipe(TrainConfig(read_yaml_settings(resolved)).schema.values());
}

std::string agreed_job_name(Communicator& ranks) {
  uint32_t number = std::random_device{}();
  ranks.broadcast(&number, sizeof number, 0);
  return fmt::format("{:08x}", number);
}

}  // namespace

RunFolder::RunFolder(const TrainConfig& config, Communicator& ranks, Watchdog& watchdog)
    : path_(config.out),
      rank_(ranks.rank()),
      lease_(path_ / kLeaseName, std::min(Lease::kSilenceSeconds, config.faults.timeout_seconds)),
      jobs_(path_, agreed_job_name(ranks)) {
  const bool is_first = ranks.rank() == 0;
  // One rank looks, because a network file system may show the others an older listing.
  bool resumes = is_first && !checkpoint_steps(path_).empty();
  ranks.broadcast(&resumes, sizeof resumes, 0);
  if (!resumes) protect_earlier_files(config);

  std::error_code error;
  if (is_first) fs::create_directories(path_, error);
  if (error) throw InputError("cannot create the folder {}: {}", config.out, error.message());
  // Before the lease, for which the first rank may have to wait.
  const fs::path board = watchdog.watch_peers(path_ / kBoardPrefix);
  interruptibly(ranks, [&] {
    if (!is_first) return;
    lease_.acquire();
    remove_leftovers(board);
  });
  last_words_.emplace([this](int /*rank*/, const std::string& fault) { note_failure(fault); });
}

void RunFolder::begin(const TrainConfig& config, const nlohmann::ordered_json& details) const {
  confirm_claim();
  write_atomically(path_ / kConfigFileName, kConfigHeading + config.schema.to_yaml());
  fs::remove(path_ / kResultsFileName);
  fs::remove(path_ / kMistakesFileName);
  jobs_.add(JobLog::kStarted, details);
}

void RunFolder::note_end(const char* event) const {
  if (lease_.held()) jobs_.add(event);
}

void RunFolder::note_failure(const std::string& message) const {
  if (rank_ != 0 || lease_.held()) {
    jobs_.add(JobLog::kFailed, {{"rank", rank_}, {"message", message}});
  }
}

void RunFolder::remove_leftovers(const fs::path& own_board) const {
  std::error_code ignored;
  for (const char* name : kFileNames) fs::remove(partial_path(path_ / name), ignored);
  remove_partial_checkpoints(path_);
  remove_pulse_boards(path_ / kBoardPrefix, own_board);
  remove_pulse_boards(path_ / kEarlierBoardPrefix, own_board);
}

}  // namespace magnet
