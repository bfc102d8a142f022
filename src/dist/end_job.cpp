#include "dist/end_job.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "base/process.h"
#include "dist/last_words.h"

namespace magnet {
namespace {

std::mutex last_words_mutex;
FaultHandler last_words;

}  // namespace

LastWords::LastWords(FaultHandler handler) {
  const std::scoped_lock lock(last_words_mutex);
  last_words = std::move(handler);
}

LastWords::~LastWords() {
  const std::scoped_lock lock(last_words_mutex);
  last_words = nullptr;
}

void end_job(int rank, const std::string& fault) {
  // The stall may be standard error itself, and the stuck thread may hold its stream's lock.
  constexpr unsigned kMostSecondsToPrint = 5;
  ::alarm(kMostSecondsToPrint);
  const std::string line = fmt::format("\nmagnet: rank {} on {}: {}\n", rank, host_name(), fault);
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), line.size());
  const std::scoped_lock lock(last_words_mutex);
  if (last_words) last_words(rank, fault);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace magnet
