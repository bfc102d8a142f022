#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace magnet {

// Users' text for a terminal or a page: quoted and escaped if it holds control characters, or bytes
// that are not UTF-8.
inline std::string printable(std::string_view text) {
  std::string quoted = fmt::format("{:?}", text);
  const bool is_plain = text.find_first_of("\r\n") == std::string_view::npos &&
                        quoted.find("\\x") == std::string::npos;
  return is_plain ? std::string(text) : std::move(quoted);
}

}  // namespace magnet
