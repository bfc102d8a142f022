#include "dist/activity.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "dist/device_activity.h"

namespace magnet {
namespace {

// No thread's processor clock has this id.
constexpr clockid_t kNoLongWork = CLOCK_REALTIME;

std::atomic<uint64_t> progress = 0;
std::atomic<int> waits = 0;
std::atomic<clockid_t> long_work_clock = kNoLongWork;

using Moment = std::chrono::steady_clock::time_point;
std::atomic<Moment> open_question = Moment();
std::atomic<uint64_t> work_before_question = 0;

uint64_t nanoseconds_of_long_work() {
  const clockid_t clock = long_work_clock;
  timespec used{};
  if (clock == kNoLongWork || ::clock_gettime(clock, &used) != 0) return 0;
  return used.tv_sec * 1'000'000'000 + used.tv_nsec;
}

}  // namespace

Activity read_activity() {
  Activity activity{progress, waits > 0};
  // A rank that waits spins, so there its processor time says nothing.
  if (activity.waiting) return activity;
  activity.progress +=
      open_question.load() == Moment() ? nanoseconds_of_long_work() : work_before_question.load();
  return activity;
}

bool in_long_work() {
  return long_work_clock != kNoLongWork;
}

void note_question_to_device() {
  work_before_question = nanoseconds_of_long_work();
  open_question = Moment::clock::now();
}

void note_answer_from_device() {
  open_question = Moment();
}

double seconds_without_answer_from_device() {
  const Moment asked = open_question;
  if (asked == Moment()) return 0;
  return std::chrono::duration<double>(Moment::clock::now() - asked).count();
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
