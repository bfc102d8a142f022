#pragma once

// A CUDA device for a LibTorch that has none. Linked into a program, it takes the place of
// runtime/gpu_none.cpp. docs/gpus.md says what it catches and what it cannot.

#include <cstdint>

namespace magnet::emulated {

// What the device has been asked to do since the process started.
struct Usage {
  int64_t operators = 0;  // copies included
  int64_t waits = 0;      // calls that would block the host until the device is idle
  int64_t uploaded_bytes = 0;
  int64_t attention_blocks = 0;  // in FlashAttention's grids, forward and backward
  int64_t empty_attention_blocks = 0;
  int64_t bytes_in_use = 0;
  int64_t peak_bytes = 0;  // since the last forget_peak()
};

Usage usage();
void forget_peak();

// The processor time of the calling thread, less that in which it stood in for the device.
double host_seconds();

// The device's memory: MAGNET_EMULATED_MB, or else that of an H100.
int64_t memory_bytes();

}  // namespace magnet::emulated
