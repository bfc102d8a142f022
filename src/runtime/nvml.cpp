#include "runtime/nvml.h"

#include <dlfcn.h>

namespace magnet {
namespace {

// nvmlUtilization_t of nvml.h, in percent.
struct NvmlRates {
  unsigned gpu = 0;
  unsigned memory = 0;
};

// Returns whether it succeeded. The arguments must have the very types of nvml.h.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : ::dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

NvmlGpu::NvmlGpu(const std::string& bus_id) {
  if (call_nvml("nvmlInit_v2") &&
      call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &handle_)) {
    return;
  }
  handle_ = nullptr;
}

std::optional<double> NvmlGpu::utilisation() const {
  NvmlRates rates;
  if (handle_ == nullptr || !call_nvml("nvmlDeviceGetUtilizationRates", handle_, &rates)) {
    return std::nullopt;
  }
  return rates.gpu / 100.0;
}

}  // namespace magnet
