#pragma once

#include <c10/core/Event.h>

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>

#include "base/stopwatch.h"

namespace magnet {

enum class Phase : uint8_t { data, forward, backward, waiting, all_reduce, optimizer };

inline constexpr std::array<std::string_view, 6> kPhaseNames = {
    "data", "forward", "backward", "waiting", "all_reduce", "optimizer"};

using PhaseSeconds = std::array<double, kPhaseNames.size()>;

// Divides the time of training steps into phases. A GPU runs behind its host, so there the marks
// are events on its stream: a phase that only the host works in counts as long as the GPU is idle.
class StepClock {
 public:
  explicit StepClock(c10::Device device) : device_(device) {}

  // The time since the last mark belongs to no step.
  void start_step() { mark(nullptr); }

  // The time since the last mark belongs to `phase`.
  void end(Phase phase) { mark(&seconds_[static_cast<size_t>(phase)]); }

  // The sums since the last call. Only this waits for the device.
  PhaseSeconds take();

 private:
  struct Mark {
    c10::Event event;
    double* sum;
  };

  void mark(double* sum);
  void read_finished_marks();

  c10::Device device_;
  Stopwatch since_mark_;
  std::deque<Mark> marks_;
  PhaseSeconds seconds_{};
};

}  // namespace magnet
