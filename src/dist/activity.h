#pragma once

#include <cstdint>
#include <ctime>
#include <type_traits>

#include "base/stop.h"
#include "dist/communicator.h"

namespace magnet {

// What this process is doing, as the Watchdog sees it.
struct Activity {
  uint64_t progress = 0;  // changes whenever the process gets on
  bool waiting = false;   // for other ranks
};

Activity read_activity();

void note_progress();

// Lasts as long as a collective. Its end is progress.
class Waiting {
 public:
  Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();
};

// Marks work that may take any time, such as scoring. It gets on as long as the calling thread uses
// the processor outside collectives.
class LongWork {
 public:
  LongWork();
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;
  ~LongWork();

 private:
  clockid_t outer_;
};

// The stop signal that any rank got; zero for none. A collective.
int agreed_stop_signal(Communicator& ranks);

// Long work that a stop signal on any rank cuts short on all, by Stopped. A collective.
template <class Work>
auto interruptibly(Communicator& ranks, Work work) {
  const LongWork long_work;
  const StopScope scope([&] { return agreed_stop_signal(ranks); });
  // The last vote meets any rank that left the work early.
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    work();
    stop_if_any_rank_signalled();
  } else {
    auto result = work();
    stop_if_any_rank_signalled();
    return result;
  }
}

}  // namespace magnet
