#pragma once

#include <fmt/chrono.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <string>

namespace magnet {

// Now, in UTC, as in "2026-03-01T14:05:09.250Z".
inline std::string time_of_day() {
  using namespace std::chrono;
  return fmt::format("{:%FT%T}Z", time_point_cast<milliseconds>(system_clock::now()));
}

// The seconds since 1970 of such a text.
inline std::optional<double> seconds_of(const std::string& time) {
  std::tm parts{};
  const char* fraction = ::strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (fraction == nullptr) return std::nullopt;
  return static_cast<double>(::timegm(&parts)) + std::strtod(fraction, nullptr);
}

}  // namespace magnet
