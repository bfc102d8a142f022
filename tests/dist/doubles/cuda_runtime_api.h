#pragma once

// The few CUDA declarations that the NCCL back end uses. nccl_double.cpp defines them.

// NOLINTBEGIN(readability-identifier-naming,performance-enum-size): the names are CUDA's
enum cudaError_t { cudaSuccess, cudaErrorNotReady, cudaErrorLaunchFailure };
using cudaStream_t = struct FakeStream*;

cudaError_t cudaStreamQuery(cudaStream_t stream);
const char* cudaGetErrorString(cudaError_t error);
// NOLINTEND(readability-identifier-naming,performance-enum-size)
