#include "dist/end_job.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/process.h"

namespace magnet {

void end_job(int rank, const std::string& fault) {
  // The stall may be standard error itself, and the stuck thread may hold its stream's lock.
  constexpr unsigned kMostSecondsToPrint = 5;
  ::alarm(kMostSecondsToPrint);
  const std::string line = fmt::format("\nmagnet: rank {} on {}: {}\n", rank, host_name(), fault);
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), line.size());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace magnet
