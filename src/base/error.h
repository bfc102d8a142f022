#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace magnet {

// A fault in what the user supplied. The message names the file, the line and the remedy, and the
// program exits with status 2. Every other exception gives status 1.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace magnet
