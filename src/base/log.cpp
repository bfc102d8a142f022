#include "base/log.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace magnet {
namespace {

std::atomic<bool> muted = false;
constexpr std::string_view kEraseLine = "\r\x1b[K";

// A launcher gives its ranks a pipe, so launch/local.sh passes on what its own terminal is like.
constexpr const char* kLauncherColumns = "MAGNET_TERMINAL_COLUMNS";

size_t terminal_columns() {
  if (const char* columns = std::getenv(kLauncherColumns))
    return std::strtoul(columns, nullptr, 10);
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void mute_log() {
  muted = true;
}

bool log_is_terminal() {
  static const bool terminal =
      ::isatty(STDERR_FILENO) != 0 || std::getenv(kLauncherColumns) != nullptr;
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
