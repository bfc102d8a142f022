#pragma once

#include <ATen/core/Tensor.h>
#include <nlohmann/json.hpp>

#include <string>

#include "train/step/timetable.h"

namespace magnet {

struct StepReport {
  Position position;  // after the step
  size_t units = 0;   // pairs or fragments, over all ranks
  uint64_t digest = 0;
  at::Tensor loss_sum;       // on the device: reading it waits for the step
  at::Tensor gradient_norm;  // likewise
  double learning_rate = 0;
  double seconds = 0;    // that the step took on the host, without hooks
  bool is_last = false;  // of the budget

  bool falls_on(int64_t every_steps) const {
    return every_steps > 0 && position.step % every_steps == 0;
  }
};

// Work between steps. A hook runs on every rank with the same reports, so it may use collectives,
// and must come to the same decisions on each.
class Hook {
 public:
  Hook() = default;
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  virtual ~Hook() = default;

  // After restore(), if the run resumes.
  virtual void before_training() {}
  virtual void after_step(const StepReport& report) = 0;
  virtual bool wants_to_stop() const { return false; }
  virtual void after_training() {}

  // A checkpoint keeps each hook's state under its name.
  virtual std::string name() const = 0;
  virtual nlohmann::json state() { return {}; }
  virtual void restore(const nlohmann::json& /*state*/) {}
};

}  // namespace magnet
