#pragma once

// Where the parts of the emulator record what they are asked to do.

#include <functional>
#include <string_view>

#include "emulated_gpu/emulated_gpu.h"

namespace magnet::emulated {

// Any thread may call it.
void record(const std::function<void(Usage&)>& change);

// Throws while waiting is forbidden. The wait whose number, from 1, is MAGNET_EMULATED_HANG never
// ends: it spins, as CUDA does, and the device reaches no further event.
void wait_for_device(std::string_view cause);
bool is_hung();

// Marks work that a real device would do, which is not the host's time.
class DeviceWork {
 public:
  DeviceWork();
  DeviceWork(const DeviceWork&) = delete;
  DeviceWork& operator=(const DeviceWork&) = delete;
  ~DeviceWork();
};

}  // namespace magnet::emulated
