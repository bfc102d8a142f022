#pragma once

#include <c10/core/Device.h>

namespace magnet {

// From now on, during long work, a thread keeps putting a mark in this GPU's stream and tells the
// Watchdog when the GPU reaches it. A process watches one GPU, the last that was named.
void watch_gpu(c10::Device gpu);

}  // namespace magnet
