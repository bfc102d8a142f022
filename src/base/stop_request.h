#pragma once

#include <atomic>

namespace magnet {

// For a program that keeps its signals to itself. While this exists, the thread that made it takes
// a raised `flag` for SIGINT. Any thread may raise it.
class StopRequest {
 public:
  explicit StopRequest(const std::atomic<bool>& flag);
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace magnet
