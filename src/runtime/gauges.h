#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "runtime/nvml.h"
#include "runtime/runtime.h"
#include "runtime/step_clock.h"

namespace magnet {

// What the ranks of a job take of their machines.
struct JobLoad {
  // The most that any one rank has held since the job started.
  double host_memory_mb = 0;
  std::optional<double> gpu_memory_mb;

  // The rest is of the steps since the last reading.
  std::optional<double> gpu_utilisation;  // the mean over the ranks
  int slowest_rank = 0;                   // by its own work, without its waits for the others
  std::string slowest_host;
  double slowest_ratio = 1;  // of that work to the mean of all ranks
};

// Nothing here waits for the device.
class Gauges {
 public:
  // A collective.
  explicit Gauges(const Runtime& runtime);

  // Call it after each step. It asks the driver once a second at most.
  void sample();

  // `phases` are this rank's, since the last reading. A collective.
  JobLoad read(const PhaseSeconds& phases);

 private:
  void ask_driver();

  Communicator& ranks_;
  std::vector<std::string> hosts_;
  std::optional<NvmlGpu> gpu_;
  Stopwatch since_sample_;
  double utilisation_sum_ = 0;
  double samples_ = 0;
};

}  // namespace magnet
