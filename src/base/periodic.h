#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace magnet {

// A thread that calls `task` again and again, with a pause before each call. Destroying it cuts the
// pause short.
template <class Task>
std::jthread run_periodically(double pause_seconds, Task task) {
  return std::jthread([pause = std::chrono::duration<double>(pause_seconds),
                       task = std::move(task)](const std::stop_token& stop) mutable {
    std::mutex mutex;
    std::condition_variable_any stopping;
    std::unique_lock lock(mutex);
    while (!stopping.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) task();
  });
}

}  // namespace magnet
