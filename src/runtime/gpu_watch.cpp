#include "runtime/gpu_watch.h"

#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <optional>

#include "base/periodic.h"
#include "dist/device_activity.h"
#include "runtime/gpu.h"

namespace magnet {
namespace {

// Well under the shortest timeout.
constexpr double kSecondsBetweenMarks = 0.1;

class GpuWatch {
 public:
  explicit GpuWatch(c10::Device gpu) : gpu_(gpu) {}

  void operator()() try {
    if (in_long_work() && mark_ && !mark_->query()) return;
    mark_.reset();
    note_answer_from_device();
    if (!in_long_work()) return;
    note_question_to_device();
    // A thread's first CUDA call would otherwise make a context on device 0.
    select_gpu(gpu_.index());
    mark_.emplace(gpu_.type());
    mark_->record(c10::impl::VirtualGuardImpl(gpu_.type()).getStream(gpu_));
  } catch (const std::exception&) {
    // An error is an answer too, and the thread that works will get it as well.
    mark_.reset();
    note_answer_from_device();
  }

 private:
  c10::Device gpu_;
  std::optional<c10::Event> mark_;
};

}  // namespace

void watch_gpu(c10::Device gpu) {
  static std::mutex mutex;
  static std::jthread watcher;
  const std::scoped_lock lock(mutex);
  watcher = run_periodically(kSecondsBetweenMarks, GpuWatch(gpu));
}

}  // namespace magnet
