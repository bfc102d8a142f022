#include "dist/activity.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>

namespace magnet {
namespace {

// No thread's processor clock has this id.
constexpr clockid_t kNoLongWork = CLOCK_REALTIME;

std::atomic<uint64_t> progress = 0;
std::atomic<int> waits = 0;
std::atomic<clockid_t> long_work_clock = kNoLongWork;

}  // namespace

Activity read_activity() {
  Activity activity{progress, waits > 0};
  // A rank that waits spins, so there its processor time says nothing.
  const clockid_t clock = long_work_clock;
  if (timespec used{};
      clock != kNoLongWork && !activity.waiting && ::clock_gettime(clock, &used) == 0) {
    activity.progress += used.tv_sec * 1'000'000'000 + used.tv_nsec;
  }
  return activity;
}

void note_progress() {
  ++progress;
}

Waiting::Waiting() {
  ++waits;
}

Waiting::~Waiting() {
  note_progress();
  --waits;
}

LongWork::LongWork() : outer_(long_work_clock) {
  if (clockid_t clock{}; ::pthread_getcpuclockid(::pthread_self(), &clock) == 0) {
    long_work_clock = clock;
  }
}

LongWork::~LongWork() {
  long_work_clock = outer_;
}

int agreed_stop_signal(Communicator& ranks) {
  const int here = stop_signal();
  int64_t signalled = here != 0 ? 1 : 0;
  ranks.all_reduce(&signalled, 1, Element::int64);
  return signalled == 0 ? 0 : static_cast<int>(std::ranges::max(all_gather(ranks, here)));
}

}  // namespace magnet
