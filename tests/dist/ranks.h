#pragma once

#include <gtest/gtest.h>

#include <future>
#include <string>

#include "dist/communicator.h"
#include "dist/end_job.h"

namespace magnet {

// All ranks of the test program.
inline Communicator* host = nullptr;

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  return testing::AssertionResult(text.find(part) != std::string_view::npos) << text;
}

// Takes the place of end_job.
class FaultRecorder {
 public:
  FaultHandler handler() {
    return [this](int /*rank*/, const std::string& fault) { reported_.set_value(fault); };
  }

  bool any() const { return fault_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  std::string await() const { return fault_.get(); }

 private:
  std::promise<std::string> reported_;
  std::shared_future<std::string> fault_ = reported_.get_future();
};

}  // namespace magnet
