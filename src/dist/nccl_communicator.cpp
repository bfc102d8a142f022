#include "dist/nccl_communicator.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <stdexcept>
#include <utility>

#include "base/periodic.h"

namespace magnet {
namespace {

constexpr double kMostSecondsToAbort = 10;
constexpr double kSecondsBetweenPolls = 0.1;

ncclDataType_t datatype_of(Element element) {
  if (element == Element::float32) return ncclFloat32;
  return element == Element::float64 ? ncclFloat64 : ncclInt64;
}

bool is_error(ncclResult_t result) {
  return result != ncclSuccess && result != ncclInProgress;
}

ncclResult_t state_of(ncclComm_t comm) {
  ncclResult_t state = ncclSuccess;
  const ncclResult_t asked = ncclCommGetAsyncError(comm, &state);
  return asked == ncclSuccess ? state : asked;
}

std::string failure(std::string_view call, std::string_view reason) {
  return fmt::format("{} failed: {}", call, reason);
}

std::string timeout(std::string_view call, double seconds) {
  return failure(
      call,
      fmt::format("no answer within {} s; another rank has probably died or stalled", seconds));
}

}  // namespace

NcclCommunicator::NcclCommunicator(Communicator& host, std::function<cudaStream_t()> stream,
                                   double timeout_seconds, FaultHandler on_fault)
    : host_(host),
      stream_(std::move(stream)),
      timeout_seconds_(timeout_seconds),
      on_fault_(std::move(on_fault)) {
  int device = 0;
  if (const cudaError_t error = cudaGetDevice(&device); error != cudaSuccess) {
    fail(failure("cudaGetDevice", cudaGetErrorString(error)));
  }
  // The status travels with the id, so that no rank is left waiting for a failed rank 0.
  struct {
    ncclUniqueId id;
    ncclResult_t status;
  } first{};
  if (host_.rank() == 0) first.status = ncclGetUniqueId(&first.id);
  host_.broadcast(&first, sizeof first, 0);
  if (is_error(first.status)) fail(failure("ncclGetUniqueId", ncclGetErrorString(first.status)));

  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  await_acceptance("ncclCommInitRankConfig",
                   ncclCommInitRankConfig(&comm_, host_.size(), first.id, host_.rank(), &config));
  watcher_ = run_periodically(kSecondsBetweenPolls, [this, device] { watch(device); });
}

NcclCommunicator::~NcclCommunicator() {
  watcher_ = {};
  // A rank that is failing must not wait for the others.
  if (comm_ != nullptr && !reported_ && std::uncaught_exceptions() == 0) {
    try {
      finish_enqueued();
    } catch (const std::exception& fault) {
      on_fault_(rank(), fault.what());
    }
  }
  // ncclCommDestroy would wait for peers that may be gone.
  abort();
  for (const Enqueued& left : queue_) cudaEventDestroy(left.end);
}

template <class Call>
void NcclCommunicator::enqueue(std::string_view name, Call call) {
  stop_if_any_rank_signalled();
  cudaStream_t stream = stream_();
  {
    const std::scoped_lock lock(nccl_mutex_);
    if (comm_ == nullptr) fail(failure(name, "an earlier collective failed"));
    await_acceptance(name, call(stream));
  }
  cudaEvent_t end = nullptr;
  cudaError_t error = cudaEventCreateWithFlags(&end, cudaEventDisableTiming);
  if (error == cudaSuccess) error = cudaEventRecord(end, stream);
  if (error != cudaSuccess) {
    const std::scoped_lock lock(nccl_mutex_);
    fail(failure(name, cudaGetErrorString(error)));
  }
  const std::scoped_lock lock(queue_mutex_);
  if (queue_.empty()) oldest_waits_.restart();
  queue_.emplace_back(name, end);
}

void NcclCommunicator::all_reduce(void* data, size_t count, Element element) {
  enqueue("ncclAllReduce", [&](cudaStream_t stream) {
    return ncclAllReduce(data, data, count, datatype_of(element), ncclSum, comm_, stream);
  });
}

void NcclCommunicator::broadcast(void* data, size_t bytes, int root) {
  enqueue("ncclBroadcast", [&](cudaStream_t stream) {
    return ncclBroadcast(data, data, bytes, ncclUint8, root, comm_, stream);
  });
}

void NcclCommunicator::finish_enqueued() {
  const Waiting waiting;
  const std::scoped_lock lock(nccl_mutex_);
  if (comm_ == nullptr) fail("an earlier collective failed");
  for (bool finished = false; !finished; std::this_thread::yield()) {
    if (const auto fault = poll_events()) fail(*fault);
    {
      const std::scoped_lock queue_lock(queue_mutex_);
      finished = queue_.empty();
    }
    // Last, because a kernel that gave up on a lost peer also lets its event pass.
    if (const auto fault = poll_errors()) fail(*fault);
  }
}

// While a call is in progress its kernel is not yet on the stream, and later work would overtake
// it. This waits for NCCL's host side, such as the making of connections, and not for the device.
void NcclCommunicator::await_acceptance(std::string_view call, ncclResult_t status) {
  const Waiting waiting;
  for (AwakeTime waited; status == ncclInProgress; status = state_of(comm_)) {
    if (waited.seconds() > timeout_seconds_) fail(timeout(call, timeout_seconds_));
    std::this_thread::yield();
  }
  if (is_error(status)) fail(failure(call, ncclGetErrorString(status)));
}

std::optional<std::string> NcclCommunicator::poll_events() {
  const std::scoped_lock lock(queue_mutex_);
  for (; !queue_.empty(); queue_.pop_front(), oldest_waits_.restart()) {
    const Enqueued& oldest = queue_.front();
    const cudaError_t state = cudaEventQuery(oldest.end);
    if (state == cudaErrorNotReady) {
      if (oldest_waits_.seconds() <= timeout_seconds_) break;
      return timeout(oldest.call, timeout_seconds_);
    }
    if (state != cudaSuccess) return failure(oldest.call, cudaGetErrorString(state));
    cudaEventDestroy(oldest.end);
  }
  return std::nullopt;
}

std::optional<std::string> NcclCommunicator::poll_errors() {
  const ncclResult_t state = state_of(comm_);
  if (!is_error(state)) return std::nullopt;
  return failure("an NCCL collective", ncclGetErrorString(state));
}

// It does not abort the communicator: that would let a blocked read go on with half a sum.
void NcclCommunicator::watch(int device) {
  if (reported_) return;
  // A thread's first CUDA call would otherwise make a context on device 0.
  cudaSetDevice(device);
  std::optional<std::string> fault = poll_events();
  // The lock's holder sees errors itself, unless it is stuck behind a kernel that is late.
  if (const std::unique_lock lock(nccl_mutex_, std::try_to_lock); lock) {
    if (comm_ == nullptr) return;
    if (!fault) fault = poll_errors();
  }
  if (!fault) return;
  reported_ = true;
  on_fault_(rank(), *fault);
}

// ncclCommAbort can wait for the machine's other ranks to call it too. A rank that fails alone must
// get past it, to report its error and end the job.
void NcclCommunicator::abort() {
  if (comm_ == nullptr) return;
  std::packaged_task<void()> task([comm = std::exchange(comm_, nullptr)] { ncclCommAbort(comm); });
  const std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  done.wait_for(std::chrono::duration<double>(std::min(timeout_seconds_, kMostSecondsToAbort)));
}

// Once the watcher runs, the caller holds nccl_mutex_.
void NcclCommunicator::fail(const std::string& fault) {
  abort();
  throw std::runtime_error(fault);
}

}  // namespace magnet
