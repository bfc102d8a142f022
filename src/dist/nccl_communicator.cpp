#include "dist/nccl_communicator.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/stopwatch.h"

namespace magnet {
namespace {

constexpr double kMostSecondsToAbort = 10;

ncclDataType_t datatype_of(Element element) {
  if (element == Element::float32) return ncclFloat32;
  return element == Element::float64 ? ncclFloat64 : ncclInt64;
}

}  // namespace

NcclCommunicator::NcclCommunicator(Communicator& host, std::function<cudaStream_t()> stream,
                                   double timeout_seconds)
    : host_(host), stream_(std::move(stream)), timeout_seconds_(timeout_seconds) {
  // The status travels with the id, so that no rank is left waiting for a failed rank 0.
  struct {
    ncclUniqueId id;
    ncclResult_t status;
  } first{};
  if (host_.rank() == 0) first.status = ncclGetUniqueId(&first.id);
  host_.broadcast(&first, sizeof first, 0);
  if (first.status != ncclSuccess) fail("ncclGetUniqueId", ncclGetErrorString(first.status));

  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  wait("ncclCommInitRankConfig",
       ncclCommInitRankConfig(&comm_, host_.size(), first.id, host_.rank(), &config),
       [] { return true; });
}

NcclCommunicator::~NcclCommunicator() {
  // No work is outstanding, and ncclCommDestroy would wait for peers that may be gone.
  abort();
}

template <class Enqueue>
void NcclCommunicator::run(std::string_view call, Enqueue enqueue) {
  if (comm_ == nullptr) fail(call, "an earlier collective failed");
  cudaStream_t stream = stream_();
  wait(call, enqueue(stream), [&] {
    const cudaError_t state = cudaStreamQuery(stream);
    if (state != cudaSuccess && state != cudaErrorNotReady) fail(call, cudaGetErrorString(state));
    return state == cudaSuccess;
  });
}

void NcclCommunicator::all_reduce(void* data, size_t count, Element element) {
  run("ncclAllReduce", [&](cudaStream_t stream) {
    return ncclAllReduce(data, data, count, datatype_of(element), ncclSum, comm_, stream);
  });
}

void NcclCommunicator::broadcast(void* data, size_t bytes, int root) {
  run("ncclBroadcast", [&](cudaStream_t stream) {
    return ncclBroadcast(data, data, bytes, ncclUint8, root, comm_, stream);
  });
}

void NcclCommunicator::wait(std::string_view call, ncclResult_t status,
                            const std::function<bool()>& finished) {
  const auto check = [&](ncclResult_t result) {
    if (result != ncclSuccess && result != ncclInProgress) fail(call, ncclGetErrorString(result));
  };
  check(status);
  for (const Stopwatch waited; waited.seconds() < timeout_seconds_; std::this_thread::yield()) {
    check(ncclCommGetAsyncError(comm_, &status));
    check(status);
    // While the call is in progress its kernel is not on the stream, which therefore looks idle.
    if (status == ncclSuccess && finished()) {
      // A kernel that gave up on a lost peer also leaves the stream idle.
      check(ncclCommGetAsyncError(comm_, &status));
      check(status);
      return;
    }
  }
  fail(call, fmt::format("no answer within {} s; another rank has probably died or stalled",
                         timeout_seconds_));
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

void NcclCommunicator::fail(std::string_view call, std::string_view reason) {
  abort();
  throw std::runtime_error(fmt::format("{} failed: {}", call, reason));
}

}  // namespace magnet
