#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/stopwatch.h"
#include "dist/activity.h"
#include "dist/end_job.h"
#include "dist/pulse_board.h"

namespace magnet {

// Ends a job that has stalled, within `timeout_seconds`. It watches from threads of its own and
// makes no MPI call there, so collectives stay plain blocking calls.
//
// A rank has stalled when it neither gets on (activity.h) nor waits for others. Waiting is fine for
// any time while another rank is seen to get on.
class Watchdog {
 public:
  static constexpr double kDefaultSeconds = 600;
  static constexpr double kLeastSeconds = 1;

  Watchdog(Communicator& ranks, double timeout_seconds, FaultHandler on_stall = end_job);

  // Lets the ranks see each other through a PulseBoard. Without one, every wait counts against the
  // deadline, and a frozen rank cannot be named. Returns its folder, if any. A collective, to be
  // called once.
  std::filesystem::path watch_peers(const std::filesystem::path& board_prefix);

 private:
  struct Peer {
    Pulse pulse;
    double silent_seconds = 0;
  };

  double time_passed(Stopwatch& since) const;
  void check_deadline();
  void exchange_pulses();
  std::string diagnosis(bool others_are_at_fault) const;

  Communicator& ranks_;
  double timeout_seconds_;
  double limit_seconds_;
  double pause_seconds_;
  FaultHandler on_stall_;
  Stopwatch since_check_;
  Stopwatch since_exchange_;
  uint64_t progress_ = 0;
  bool fired_ = false;

  std::mutex mutex_;  // for the next three
  double idle_seconds_ = 0;
  double job_idle_seconds_ = 0;  // since any rank was seen to get on
  std::vector<Peer> peers_;

  // Two threads, because the file system may be what hangs. The deadline outlives all use of it.
  std::jthread deadline_thread_;
  std::unique_ptr<PulseBoard> board_;
  std::jthread board_thread_;
};

}  // namespace magnet
