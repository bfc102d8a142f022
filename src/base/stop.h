#pragma once

#include <functional>
#include <stdexcept>

namespace magnet {

// From now on USR1, USR2, TERM and INT only set a flag. Safe to call before main().
void catch_stop_signals();

// Makes them wait until that call, also across an exec.
void hold_stop_signals();

// The last of them that this process got; zero for none.
int stop_signal();

// Work ended at a signal, in a state from which it can be resumed. All ranks throw it together.
class Stopped : public std::runtime_error {
 public:
  static constexpr int kExitStatus = 75;  // EX_TEMPFAIL

  explicit Stopped(int signal);
};

// Marks work of the calling thread that a signal may cut short, because none of it needs saving.
//
// `vote` is a collective that returns any rank's stop signal. Inside a scope every collective
// starts with a vote. So a signalled rank may call for one at any point: it meets the others' next.
class StopScope {
 public:
  explicit StopScope(std::function<int()> vote);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  std::function<int()> vote_;
  const std::function<int()>* outer_;
};

// Both throw Stopped if the vote finds a signal, and do nothing outside a StopScope. The first
// votes only if this process got one, so long loops can call it at no cost. Collectives call the
// second.
void stop_if_signalled();
void stop_if_any_rank_signalled();

}  // namespace magnet
