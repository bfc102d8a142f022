#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sweep/plan.h"

namespace magnet::sweep {

inline constexpr const char* kPlanName = "plan.json";
inline constexpr const char* kResultsName = "results.csv";
inline constexpr const char* kLeaderboardName = "leaderboard.csv";
inline constexpr const char* kBestConfigName = "best.yaml";

// A trial's run folder within the sweep's, such as "trials/0007".
std::string run_name(size_t trial);

// The folder of a sweep, which is all that its workers share.
class SweepFolder {
 public:
  // Throws InputError unless the settings name one with `out`.
  explicit SweepFolder(const Settings& settings);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path journal() const;
  std::filesystem::path claim(size_t trial) const;

  // Stores the plan if the folder has none, and returns the plan to follow. Throws InputError if
  // the folder holds another sweep, or files that this one would overwrite.
  Plan adopt(const Plan& plan) const;

  Plan read_plan() const;

  // Replaces a file at once, even while other workers do the same.
  void publish(std::string_view name, std::string_view content) const;

 private:
  void store_first_plan(const Plan& plan) const;

  std::filesystem::path path_;
};

}  // namespace magnet::sweep
