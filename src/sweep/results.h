#pragma once

#include <string>
#include <vector>

#include "sweep/folder.h"
#include "sweep/halving.h"
#include "sweep/journal.h"

namespace magnet::sweep {

// The state of a sweep at one moment, in the forms in which users see it. The plan must outlive it.
class Results {
 public:
  Results(const Plan& plan, History history);

  // Writes the folder's tables and best config from the journal, and returns what they say.
  static Results collect(const Plan& plan, const SweepFolder& folder, Journal& journal);

  bool is_finished() const { return due_.empty(); }
  bool has_winner() const { return !leaderboard_.empty(); }

  std::string trials_csv() const;
  std::string leaderboard_csv() const;
  // Needs a winner.
  std::string best_config() const;

  nlohmann::ordered_json to_json() const;
  // The top of the leaderboard, the failures, and a count of the trials.
  std::string to_text() const;
  // Such as "8 trial(s): 6 done, 2 stopped".
  std::string count_trials() const;

 private:
  std::string status(size_t trial) const;
  nlohmann::ordered_json count_statuses() const;
  nlohmann::ordered_json budget(size_t rung) const;
  nlohmann::ordered_json trial_row(size_t trial) const;
  nlohmann::ordered_json leaderboard_row(size_t place, const Standing& standing) const;
  std::vector<size_t> failed_trials() const;
  std::string to_csv(const nlohmann::ordered_json& any_row,
                     const std::vector<nlohmann::ordered_json>& rows) const;

  const Plan& plan_;
  History history_;
  std::vector<Job> due_;  // sorted
  std::vector<Standing> leaderboard_;
};

}  // namespace magnet::sweep
