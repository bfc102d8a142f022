#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

namespace magnet {

// Messages go to standard error, so that standard output holds results alone.

// Silences this process. Every rank but the first does so.
void mute_log();

// Whether standard error is a terminal, on which a status line can be redrawn.
bool log_is_terminal();

void log_line(std::string_view line);

// Draws over the previous status line. For terminals only.
void log_status(std::string_view line);

template <class... Args>
void log_info(fmt::format_string<Args...> message, Args&&... args) {
  log_line(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void log_warning(fmt::format_string<Args...> message, Args&&... args) {
  log_line("warning: " + fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace magnet
