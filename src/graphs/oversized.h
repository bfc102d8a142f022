#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace magnet {

// Abandons work that has passed a size limit. It never leaves this layer: callers get a status.
class Oversized : public std::runtime_error {
 public:
  Oversized(size_t limit, std::string_view unit)
      : std::runtime_error(fmt::format("more than {} {}", limit, unit)) {}
};

}  // namespace magnet
