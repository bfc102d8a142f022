// The devices themselves, as LibTorch and runtime/gpu.h ask about them.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <sstream>

#include "base/hash.h"
#include "emulated_gpu/ledger.h"
#include "emulated_gpu/memory.h"
#include "runtime/gpu.h"

namespace magnet::emulated {
namespace {

thread_local c10::DeviceIndex current_device = 0;

// As CUDA_VISIBLE_DEVICES lists them, or else one for each rank of this machine.
std::vector<std::string> find_devices() {
  std::vector<std::string> names;
  if (const char* listed = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream list(listed);
    for (std::string name; std::getline(list, name, ',') && !name.starts_with('-');) {
      names.push_back(name);
    }
    return names;
  }
  const char* ranks = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (ranks == nullptr) ranks = std::getenv("SLURM_STEP_NUM_TASKS");
  for (int index = 0; index < (ranks == nullptr ? 1 : std::stoi(ranks)); ++index) {
    names.push_back(std::to_string(index));
  }
  return names;
}

const std::vector<std::string>& devices() {
  static const std::vector<std::string> names = find_devices();
  return names;
}

// There is one stream, and its work is done by the time that the call returns.
class Guard final : public c10::impl::DeviceGuardImplInterface {
  using Moment = std::chrono::steady_clock::time_point;

 public:
  c10::DeviceType type() const override { return at::kCUDA; }
  c10::DeviceIndex deviceCount() const noexcept override { return devices().size(); }
  c10::Device getDevice() const override { return {at::kCUDA, current_device}; }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    current_device = device.index();
  }
  void setDevice(c10::Device device) const override {
    TORCH_CHECK(device.index() < deviceCount(), "CUDA error: invalid device ordinal");
    uncheckedSetDevice(device);
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device before = getDevice();
    setDevice(device);
    return before;
  }

  c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, device.has_index() ? device : getDevice());
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }

  void record(void** event, const c10::Stream& /*stream*/, c10::DeviceIndex /*device*/,
              c10::EventFlag /*flag*/) const override {
    if (*event == nullptr) *event = new Moment;
    moment_of(*event) = Moment::clock::now();
  }
  void destroyEvent(void* event, c10::DeviceIndex /*device*/) const noexcept override {
    delete static_cast<Moment*>(event);
  }
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
  bool queryEvent(void* /*event*/) const override { return !is_hung(); }
  void synchronizeEvent(void* /*event*/) const override { wait_for_device("waiting for an event"); }
  double elapsedTime(void* start, void* end, c10::DeviceIndex /*device*/) const override {
    return std::chrono::duration<double, std::milli>(moment_of(end) - moment_of(start)).count();
  }

 private:
  static Moment& moment_of(void* event) { return *static_cast<Moment*>(event); }
};

C10_REGISTER_GUARD_IMPL(CUDA, Guard)

}  // namespace
}  // namespace magnet::emulated

namespace at {

// LibTorch looks it up by this name.
struct CUDAHooks final : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs /*none*/) {}

  void init() const override {}
  bool hasCUDA() const override { return true; }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return deviceCount() > 0; }
  bool hasPrimaryContext(DeviceIndex /*device*/) const override { return true; }
  DeviceIndex deviceCount() const override { return magnet::visible_gpus(); }
  DeviceIndex getCurrentDevice() const override { return magnet::emulated::current_device; }
  // at::manual_seed seeds every device's. magnet draws nothing from it.
  const Generator& getDefaultGenerator(DeviceIndex /*device*/) const override {
    static const Generator unused = detail::createCPUGenerator();
    return unused;
  }
  bool isPinnedPtr(const void* address) const override {
    return magnet::emulated::is_pinned_address(address);
  }
  Allocator* getPinnedMemoryAllocator() const override {
    return magnet::emulated::pinned_allocator();
  }
};

REGISTER_CUDA_HOOKS(CUDAHooks)

}  // namespace at

namespace magnet {

bool built_with_cuda() {
  return true;
}

int visible_gpus() {
  return static_cast<int>(emulated::devices().size());
}

Gpu describe_gpu(int index) {
  utsname machine{};
  ::uname(&machine);
  return {.name = "emulated GPU",
          .identity = hash_bytes(emulated::devices().at(index), hash_bytes(machine.nodename)),
          .has_bf16 = true,
          .bus_id = fmt::format("00000000:{:02X}:00.0", index)};
}

void select_gpu(int index) {
  emulated::Guard().setDevice({at::kCUDA, static_cast<c10::DeviceIndex>(index)});
}

int64_t free_gpu_bytes() {
  return emulated::memory_bytes() - emulated::usage().bytes_in_use;
}

int64_t peak_gpu_bytes() {
  return emulated::usage().peak_bytes;
}

}  // namespace magnet
