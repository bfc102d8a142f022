#include "nccl_double.h"

#include <gtest/gtest.h>
#include <nccl.h>
#include <unistd.h>

#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

struct FakeComm {
  MPI_Comm ranks = MPI_COMM_NULL;
  int polls_until_ready = 0;
  std::function<void()> launch;
  ncclResult_t error = ncclSuccess;
  bool aborted = false;
};

struct FakeEvent {
  FakeStream* stream = nullptr;
  int kernels_before = 0;
};

namespace {

constexpr int kPollsInProgress = 3;
constexpr int kDevice = 5;

std::mutex mutex;
const std::thread::id main_thread = std::this_thread::get_id();
thread_local int current_device = std::this_thread::get_id() == main_thread ? kDevice : 0;

// Never freed, so that a use after ncclCommAbort is reported and not undefined.
std::list<FakeComm> comms;

MPI_Datatype datatype_of(ncclDataType_t type) {
  if (type == ncclUint8) return MPI_BYTE;
  if (type == ncclInt64) return MPI_INT64_T;
  return type == ncclFloat32 ? MPI_FLOAT : MPI_DOUBLE;
}

ncclResult_t enqueue(const char* call, ncclComm_t comm, cudaStream_t stream,
                     std::function<void()> launch) {
  const std::scoped_lock lock(mutex);
  NcclDouble& state = nccl_double();
  state.calls.emplace_back(call);
  EXPECT_FALSE(comm->aborted) << call << " after ncclCommAbort";
  EXPECT_EQ(comm->polls_until_ready, 0) << call << " while the last call is in progress";
  EXPECT_EQ(stream, &state.stream) << call << " on another stream than the buffer's";
  if (state.fault == Fault::call_refused) return ncclSystemError;
  comm->launch = std::move(launch);
  comm->polls_until_ready = kPollsInProgress;
  return ncclInProgress;
}

void advance(FakeStream& stream) {
  if (stream.queued.empty()) return;
  if (stream.kernel == MPI_REQUEST_NULL) stream.queued.front()();
  int ended = 0;
  MPI_Test(&stream.kernel, &ended, MPI_STATUS_IGNORE);
  if (ended == 0) return;
  stream.queued.pop_front();
  ++stream.finished;
}

}  // namespace

void inject(Fault fault) {
  const std::scoped_lock lock(mutex);
  nccl_double().fault = fault;
}

NcclDouble& nccl_double() {
  static NcclDouble state;
  return state;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  nccl_double().calls.emplace_back("ncclGetUniqueId");
  id->secret = ::getpid();
  return nccl_double().fault == Fault::no_id ? ncclSystemError : ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  nccl_double().calls.emplace_back("ncclCommInitRankConfig");
  EXPECT_EQ(config->blocking, 0) << "a blocking communicator cannot keep a deadline";
  EXPECT_NE(id.secret, 0) << "the id did not arrive";
  *comm = &comms.emplace_back();
  (*comm)->polls_until_ready = kPollsInProgress;
  // Ranks that bring the same id meet.
  MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(id.secret), rank, &(*comm)->ranks);
  int met = 0;
  MPI_Comm_size((*comm)->ranks, &met);
  EXPECT_EQ(met, ranks);
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  const std::scoped_lock lock(mutex);
  EXPECT_FALSE(comm->aborted) << "ncclCommGetAsyncError after ncclCommAbort";
  if (nccl_double().fault == Fault::init_stalls) ++comm->polls_until_ready;
  if (comm->polls_until_ready > 0) --comm->polls_until_ready;
  if (comm->polls_until_ready == 0 && comm->launch) {
    nccl_double().stream.queued.push_back(std::exchange(comm->launch, nullptr));
    ++nccl_double().stream.launched;
  }
  *state = comm->polls_until_ready > 0 ? ncclInProgress : comm->error;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  nccl_double().calls.emplace_back("ncclCommAbort");
  EXPECT_FALSE(std::exchange(comm->aborted, true)) << "ncclCommAbort twice";
  if (const auto returns = nccl_double().abort_returns; returns.valid()) returns.wait();
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t /*operation*/, ncclComm_t comm, cudaStream_t stream) {
  EXPECT_EQ(in, out);
  return enqueue("ncclAllReduce", comm, stream, [=] {
    MPI_Iallreduce(MPI_IN_PLACE, out, static_cast<int>(count), datatype_of(type), MPI_SUM,
                   comm->ranks, &stream->kernel);
  });
}

ncclResult_t ncclBroadcast(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  EXPECT_EQ(in, out);
  return enqueue("ncclBroadcast", comm, stream, [=] {
    MPI_Ibcast(out, static_cast<int>(count), datatype_of(type), root, comm->ranks, &stream->kernel);
  });
}

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote error" : "system error";
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  const std::scoped_lock lock(mutex);
  *event = new FakeEvent;
  ++nccl_double().live_events;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const std::scoped_lock lock(mutex);
  EXPECT_EQ(comms.back().polls_until_ready, 0) << "the event overtakes its collective";
  *event = {stream, stream->launched};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const std::scoped_lock lock(mutex);
  EXPECT_EQ(current_device, kDevice) << "this thread would make a context on another device";
  const Fault fault = nccl_double().fault;
  if (fault == Fault::device_failed) return cudaErrorLaunchFailure;
  if (fault == Fault::peer_lost || fault == Fault::peer_lost_at_end) {
    comms.back().error = ncclRemoteError;
  }
  if (fault == Fault::peer_lost_at_end) return cudaSuccess;
  if (fault == Fault::none && std::this_thread::get_id() == main_thread) advance(*event->stream);
  return event->stream->finished >= event->kernels_before ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const std::scoped_lock lock(mutex);
  delete event;
  --nccl_double().live_events;
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t /*error*/) {
  return "launch failure";
}
