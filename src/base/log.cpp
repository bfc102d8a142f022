#include "base/log.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace magnet {
namespace {

std::atomic<bool> muted = false;
constexpr std::string_view kEraseLine = "\r\x1b[K";

size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void mute_log() {
  muted = true;
}

bool log_is_terminal() {
  static const bool terminal = ::isatty(STDERR_FILENO) != 0;
  return terminal;
}

void log_line(std::string_view line) {
  if (!muted) fmt::print(stderr, "{}{}\n", log_is_terminal() ? kEraseLine : "", line);
}

void log_status(std::string_view line) {
  // A line that wraps cannot be drawn over.
  if (!muted) fmt::print(stderr, "{}{}", kEraseLine, line.substr(0, terminal_columns() - 1));
}

}  // namespace magnet
