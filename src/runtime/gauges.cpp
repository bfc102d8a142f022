#include "runtime/gauges.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/process.h"
#include "runtime/gpu.h"

namespace magnet {
namespace {

constexpr double kSecondsBetweenSamples = 1;

struct RankLoad {
  double host_mb = 0;
  double gpu_mb = 0;
  double utilisation_sum = 0;
  double samples = 0;
  double work_seconds = 0;
};

// getrusage() would include the peak of the process that started this one.
double peak_host_mb() {
  constexpr std::string_view kName = "VmHWM:";
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kName)) return std::stod(line.substr(kName.size())) / 1024;
  }
  return 0;
}

double own_work_in(const PhaseSeconds& phases) {
  double seconds = 0;
  for (const Phase phase : {Phase::data, Phase::forward, Phase::backward, Phase::optimizer}) {
    seconds += phases[static_cast<size_t>(phase)];
  }
  return seconds;
}

}  // namespace

Gauges::Gauges(const Runtime& runtime)
    : ranks_(runtime.host()), hosts_(all_gather_text(ranks_, host_name())) {
  const c10::Device device = runtime.placement().device;
  if (!device.is_cpu()) gpu_.emplace(describe_gpu(device.index()).bus_id);
}

void Gauges::sample() {
  if (since_sample_.seconds() >= kSecondsBetweenSamples) ask_driver();
}

void Gauges::ask_driver() {
  since_sample_.restart();
  if (const auto share = gpu_ ? gpu_->utilisation() : std::nullopt) {
    utilisation_sum_ += *share;
    ++samples_;
  }
}

JobLoad Gauges::read(const PhaseSeconds& phases) {
  if (samples_ == 0) ask_driver();
  std::vector<RankLoad> loads(ranks_.size());
  loads[ranks_.rank()] = {
      peak_host_mb(), gpu_ ? static_cast<double>(peak_gpu_bytes()) / (1 << 20) : 0,
      std::exchange(utilisation_sum_, 0), std::exchange(samples_, 0), own_work_in(phases)};
  ranks_.all_reduce(loads.data(), loads.size() * (sizeof(RankLoad) / sizeof(double)),
                    Element::float64);

  const auto largest = [&](double RankLoad::* figure) {
    return std::ranges::max_element(loads, {}, figure);
  };
  double work_seconds = 0, utilisation = 0, sampled_ranks = 0;
  for (const RankLoad& load : loads) {
    work_seconds += load.work_seconds;
    if (load.samples == 0) continue;
    utilisation += load.utilisation_sum / load.samples;
    ++sampled_ranks;
  }
  const auto slowest = largest(&RankLoad::work_seconds);
  JobLoad job;
  job.host_memory_mb = largest(&RankLoad::host_mb)->host_mb;
  if (gpu_) job.gpu_memory_mb = largest(&RankLoad::gpu_mb)->gpu_mb;
  if (sampled_ranks > 0) job.gpu_utilisation = utilisation / sampled_ranks;
  job.slowest_rank = static_cast<int>(slowest - loads.begin());
  job.slowest_host = hosts_[job.slowest_rank];
  if (work_seconds > 0) job.slowest_ratio = slowest->work_seconds * ranks_.size() / work_seconds;
  return job;
}

}  // namespace magnet
