// A stand-in for the driver's libnvidia-ml.so.1. It measures nothing: the GPU on bus N is always
// 10 (N + 1)% busy, which tells a test whose figure it sees.

#include <algorithm>
#include <array>
#include <cstdio>

namespace {

constexpr int kSuccess = 0, kUninitialised = 1, kNotFound = 6;

bool is_initialised = false;
std::array<char, 256> buses;  // only their addresses count

}  // namespace

extern "C" {

int nvmlInit_v2() {
  is_initialised = true;
  return kSuccess;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  unsigned bus = 0;
  if (!is_initialised) return kUninitialised;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): two digits cannot overflow
  if (std::sscanf(bus_id, "%*8x:%2x:%*2x.0", &bus) != 1) return kNotFound;
  *device = &buses.at(bus);
  return kSuccess;
}

int nvmlDeviceGetUtilizationRates(void* device, unsigned* gpu_and_memory) {
  const auto bus = static_cast<unsigned>(static_cast<char*>(device) - buses.data());
  gpu_and_memory[0] = std::min(100U, 10 * (bus + 1));
  gpu_and_memory[1] = 0;
  return kSuccess;
}
}
