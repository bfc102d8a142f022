#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "base/stopwatch.h"

namespace magnet {

// "42s", "3m07s", "2h05m".
std::string format_duration(double seconds);

// A bar with the time left. On a terminal it is redrawn in place; in a log file it is one plain
// line every few seconds. Any thread may call it.
class Progress {
 public:
  // `total` is zero when unknown. `done` is the work finished by an earlier process.
  Progress(std::string label, uint64_t total, uint64_t done = 0);

  // Inside a StopScope, this is where a signal ends the work.
  void advance(uint64_t count = 1);

  // Text to show after the count, such as the loss.
  void set_detail(std::string detail);

  // Leaves a last line with the time taken.
  void finish();

 private:
  std::string describe() const;

  std::mutex mutex_;
  std::string label_;
  std::string detail_;
  uint64_t total_;
  uint64_t done_;
  uint64_t done_at_start_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

}  // namespace magnet
