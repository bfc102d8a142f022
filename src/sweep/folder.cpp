#include "sweep/folder.h"

#include <fmt/ranges.h>

#include <random>

#include "base/error.h"
#include "base/files.h"

namespace magnet::sweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTrialsName = "trials";
constexpr const char* kJournalName = "journal";
constexpr const char* kClaimsName = "claims";

void create_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError("cannot create the folder {}: {}", path.string(), error.message());
}

// Under a name that no other worker takes.
fs::path write_private_copy(const fs::path& file, std::string_view content) {
  std::random_device entropy;
  fs::path copy = fmt::format("{}.{:08x}{:08x}", file.string(), entropy(), entropy());
  write_atomically(copy, content);
  return copy;
}

}  // namespace

std::string run_name(size_t trial) {
  return fmt::format("{}/{:04}", kTrialsName, trial);
}

SweepFolder::SweepFolder(const Settings& settings) {
  for (const Setting& setting : settings) {
    if (setting.key == "out") path_ = setting.value;
  }
  if (path_.empty()) throw InputError("add out=FOLDER, the folder for this sweep");
}

fs::path SweepFolder::journal() const {
  return path_ / kJournalName;
}

fs::path SweepFolder::claim(size_t trial) const {
  return path_ / kClaimsName / fmt::format("{:04}", trial);
}

Plan SweepFolder::adopt(const Plan& plan) const {
  if (!fs::exists(path_ / kPlanName)) store_first_plan(plan);
  Plan stored = read_plan();
  // Through its text, a plan with bytes that JSON cannot hold still equals itself.
  const auto changes = differences(stored, plan_from_text(plan_to_text(plan), kPlanName));
  if (!changes.empty()) {
    throw InputError(
        "{} holds a sweep with other settings. Restore them, or choose another out=\n  {}",
        path_.string(), fmt::join(changes, "\n  "));
  }
  for (const char* name : {kTrialsName, kJournalName, kClaimsName}) create_folder(path_ / name);
  stored.base = plan.base;
  return stored;
}

Plan SweepFolder::read_plan() const {
  const fs::path file = path_ / kPlanName;
  if (!fs::exists(file))
    throw InputError("{} holds no sweep: it has no {}", path_.string(), kPlanName);
  return plan_from_text(read_file(file), file.string());
}

void SweepFolder::publish(std::string_view name, std::string_view content) const {
  // Where one that a killed worker leaves is out of the way.
  create_folder(path_ / kClaimsName);
  publish_file(write_private_copy(path_ / kClaimsName / name, content), path_ / name);
}

void SweepFolder::store_first_plan(const Plan& plan) const {
  const fs::path file = path_ / kPlanName;
  for (const char* name :
       {kResultsName, kLeaderboardName, kBestConfigName, kTrialsName, kJournalName, kClaimsName}) {
    // A worker that started at the same moment writes the plan before any of these.
    if (!fs::exists(path_ / name) || fs::exists(file)) continue;
    throw InputError("{} is not from a sweep, and would be overwritten: choose another out=",
                     (path_ / name).string());
  }
  create_folder(path_);
  // Unlike a rename, a link fails if another plan came first. Not every file system has links.
  const fs::path copy = write_private_copy(file, plan_to_text(plan));
  std::error_code error;
  fs::create_hard_link(copy, file, error);
  if (error && error != std::errc::file_exists) publish_file(copy, file);
  fs::remove(copy);
}

}  // namespace magnet::sweep
