#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>

#include "base/child.h"
#include "base/lease.h"
#include "base/stopwatch.h"
#include "sweep/folder.h"
#include "sweep/history.h"

namespace magnet::sweep {

struct Failure {
  std::string reason;
};
struct Interruption {};
using Outcome = std::variant<Score, Failure, Interruption>;

// One `magnet train` that takes a trial to a rung. Polling starts it.
class Training {
 public:
  Training(const Plan& plan, const SweepFolder& folder, Job job, Command slot);

  // Asks it to save and exit. Call until it has ended: a launcher that is still starting its ranks
  // drops the request, which is therefore repeated every few seconds.
  void interrupt();

  // Nothing while it runs.
  std::optional<Outcome> poll();

 private:
  void start();

  std::filesystem::path run_;
  Command command_;
  // The trainer's own, watched until it is free: that of a killed worker may take a while to end.
  std::optional<Lease> run_lease_;
  std::optional<Stopwatch> since_interrupt_;
  uintmax_t earlier_log_bytes_ = 0;
  Stopwatch time_;
  std::optional<Child> process_;
};

// One line that says why a process ended with that status and output.
std::string explain_failure(int status, const std::string& output);

}  // namespace magnet::sweep
