#include "doctor/exchange.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>

#include "base/stopwatch.h"
#include "runtime/runtime.h"

namespace magnet::doctor {
namespace {

constexpr int64_t kElements = int64_t{1} << 22;
// The sums stay whole numbers that fp32 holds exactly, up to several thousand ranks.
constexpr int64_t kPatternLength = 251;
// The first round also makes the connections, so the median counts.
constexpr size_t kRounds = 5;

}  // namespace

Exchange time_all_reduce(World& world, const RuntimeOptions& options) {
  const Runtime runtime(world, options);
  const at::Tensor pattern =
      at::arange(kElements).remainder(kPatternLength).to(runtime.placement().device, at::kFloat);
  const int64_t ranks = runtime.size();
  const int64_t sum_of_ranks = ranks * (ranks - 1) / 2;
  const at::Tensor expected = pattern * ranks + sum_of_ranks;

  std::array<double, kRounds> times{};
  bool correct = true;
  for (double& seconds : times) {
    const at::Tensor numbers = pattern + runtime.rank();
    // Reading a number waits for the device.
    numbers[0].item<float>();
    runtime.host().barrier();
    const Stopwatch time;
    runtime.all_reduce(numbers);
    runtime.finish_collectives();
    numbers[0].item<float>();
    seconds = time.seconds();
    correct = correct && numbers.equal(expected);
  }
  std::ranges::sort(times);
  return {.runtime = runtime.describe(),
          .bytes = static_cast<int64_t>(pattern.nbytes()),
          .seconds = times[kRounds / 2],
          .correct = std::ranges::count(all_gather(runtime.host(), correct ? 1 : 0), 0) == 0};
}

}  // namespace magnet::doctor
