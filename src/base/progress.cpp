#include "base/progress.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/stop.h"

namespace magnet {
namespace {

constexpr double kSecondsBetweenRedraws = 0.1;
constexpr double kSecondsBetweenLogLines = 10;
constexpr uint64_t kBarWidth = 12;

}  // namespace

std::string format_duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f}s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole % 3600 / 60);
}

Progress::Progress(std::string label, uint64_t total, uint64_t done)
    : label_(std::move(label)), total_(total), done_(done), done_at_start_(done) {}

void Progress::advance(uint64_t count) {
  stop_if_signalled();
  const std::scoped_lock lock(mutex_);
  done_ += count;
  const bool terminal = log_is_terminal();
  if (since_shown_.seconds() < (terminal ? kSecondsBetweenRedraws : kSecondsBetweenLogLines)) {
    return;
  }
  since_shown_.restart();
  (terminal ? log_status : log_line)(describe());
}

void Progress::set_detail(std::string detail) {
  const std::scoped_lock lock(mutex_);
  detail_ = "  " + std::move(detail);
}

void Progress::finish() {
  const std::scoped_lock lock(mutex_);
  log_info("{} {} done in {}{}", label_, done_, format_duration(since_start_.seconds()), detail_);
}

std::string Progress::describe() const {
  if (total_ == 0 || done_ == done_at_start_) {
    return fmt::format("{} {}{}", label_, done_, detail_);
  }
  const uint64_t done = std::min(done_, total_);
  const double seconds_each = since_start_.seconds() / static_cast<double>(done_ - done_at_start_);
  return fmt::format("{} [{:.<{}}] {}/{}{}  {} left", label_,
                     std::string(done * kBarWidth / total_, '#'), kBarWidth, done_, total_, detail_,
                     format_duration(seconds_each * static_cast<double>(total_ - done)));
}

}  // namespace magnet
