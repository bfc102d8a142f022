// NCCL and CUDA's events, so that the real NcclCommunicator runs. MPI carries each collective, and
// has finished it when the call returns. tests/dist has the double that is late and that fails.

#include <c10/core/impl/VirtualGuardImpl.h>

#include <cstdlib>
#include <set>

#include "base/hash.h"
#include "dist/nccl_communicator.h"
#include "emulated_gpu/memory.h"
#include "runtime/gpu.h"

struct FakeComm {
  magnet::Communicator* ranks = nullptr;
};

namespace {

FakeComm only_communicator;

}  // namespace

std::unique_ptr<magnet::Communicator> magnet::connect_nccl(Communicator& host,
                                                           double timeout_seconds) {
  only_communicator.ranks = &host;
  return std::make_unique<NcclCommunicator>(host, [] { return nullptr; }, timeout_seconds);
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* /*id*/) {
  return ncclSuccess;
}

// NCCL refuses two ranks on one GPU, unless NCCL_HOSTID says that they are on different hosts.
ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId /*id*/, int /*rank*/,
                                    ncclConfig_t* /*config*/) {
  *comm = &only_communicator;
  int device = 0;
  cudaGetDevice(&device);
  const char* host = std::getenv("NCCL_HOSTID");
  const auto places = all_gather(
      *(*comm)->ranks, static_cast<int64_t>(magnet::hash_bytes(
                           host == nullptr ? "" : host, magnet::describe_gpu(device).identity)));
  return std::ssize(std::set(places.begin(), places.end())) == ranks ? ncclSuccess
                                                                     : ncclSystemError;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*comm*/, ncclResult_t* state) {
  *state = ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t /*comm*/) {
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t /*operation*/, ncclComm_t comm, cudaStream_t /*stream*/) {
  using enum magnet::Element;
  TORCH_CHECK(in == out && type != ncclUint8, "only sums of numbers in place are emulated");
  const magnet::Element real = type == ncclFloat32 ? float32 : float64;
  comm->ranks->all_reduce(magnet::emulated::host_address(out), count,
                          type == ncclInt64 ? int64 : real);
  return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t /*stream*/) {
  TORCH_CHECK(in == out && type == ncclUint8, "only broadcasts of bytes in place are emulated");
  comm->ranks->broadcast(magnet::emulated::host_address(out), count, root);
  magnet::emulated::note_write(out);
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t /*result*/) {
  return "Duplicate GPU detected";
}

cudaError_t cudaGetDevice(int* device) {
  *device = static_cast<unsigned char>(c10::impl::VirtualGuardImpl(at::kCUDA).getDevice().index());
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  magnet::select_gpu(device);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* /*event*/, unsigned /*flags*/) {
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/) {
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t /*event*/) {
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) {
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t /*error*/) {
  return "no error";
}
