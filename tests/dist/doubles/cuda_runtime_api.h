#pragma once

// The few CUDA declarations that the NCCL back end uses. nccl_double.cpp defines them.

// NOLINTBEGIN(readability-identifier-naming,performance-enum-size): the names are CUDA's
enum cudaError_t { cudaSuccess, cudaErrorNotReady, cudaErrorLaunchFailure };
using cudaStream_t = struct FakeStream*;
using cudaEvent_t = struct FakeEvent*;
inline constexpr unsigned cudaEventDisableTiming = 2;

cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
const char* cudaGetErrorString(cudaError_t error);
// NOLINTEND(readability-identifier-naming,performance-enum-size)
