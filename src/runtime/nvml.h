#pragma once

#include <optional>
#include <string>

namespace magnet {

// One GPU, as NVIDIA's management library sees it. That library comes with the driver, which a
// login node lacks, so it is loaded only here and may be missing.
class NvmlGpu {
 public:
  explicit NvmlGpu(const std::string& bus_id);

  // The share of the driver's last sample period, a second at most, in which a kernel ran. Empty if
  // the driver does not tell, as for a slice of a GPU (MIG).
  std::optional<double> utilisation() const;

 private:
  void* handle_ = nullptr;
};

}  // namespace magnet
