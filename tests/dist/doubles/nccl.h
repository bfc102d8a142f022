#pragma once

// The few NCCL declarations that the back end uses. nccl_double.cpp defines them.

#include <cuda_runtime_api.h>

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming,performance-enum-size): the names are NCCL's
enum ncclResult_t { ncclSuccess, ncclSystemError, ncclRemoteError, ncclInProgress };
enum ncclDataType_t { ncclUint8, ncclInt64, ncclFloat32, ncclFloat64 };
enum ncclRedOp_t { ncclSum };
using ncclComm_t = struct FakeComm*;

struct ncclUniqueId {
  long secret;
};

struct ncclConfig_t {
  int blocking;
};
#define NCCL_CONFIG_INITIALIZER {1}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id);
ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config);
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state);
ncclResult_t ncclCommAbort(ncclComm_t comm);
ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclBroadcast(const void* in, void* out, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream);
const char* ncclGetErrorString(ncclResult_t result);
// NOLINTEND(readability-identifier-naming,performance-enum-size)
