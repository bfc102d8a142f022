#include "runtime/step_clock.h"

#include <c10/core/impl/VirtualGuardImpl.h>

#include <utility>

namespace magnet {

PhaseSeconds StepClock::take() {
  if (!marks_.empty()) marks_.back().event.synchronize();
  read_finished_marks();
  return std::exchange(seconds_, {});
}

void StepClock::mark(double* sum) {
  if (device_.is_cpu()) {
    if (sum != nullptr) *sum += since_mark_.seconds();
    since_mark_.restart();
    return;
  }
  // Unlike PyTorch's default, the back end's records the time.
  marks_.push_back({c10::Event(device_.type(), c10::EventFlag::BACKEND_DEFAULT), sum});
  marks_.back().event.record(c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
  read_finished_marks();
}

void StepClock::read_finished_marks() {
  for (; marks_.size() > 1 && marks_[1].event.query(); marks_.pop_front()) {
    if (marks_[1].sum == nullptr) continue;
    const double milliseconds = marks_[0].event.elapsedTime(marks_[1].event);
    *marks_[1].sum += milliseconds / 1000;
  }
}

}  // namespace magnet
