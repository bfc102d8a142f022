#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace magnet {

// Users' text for a terminal: quoted and escaped if it holds control characters.
inline std::string printable(std::string_view text) {
  const auto controls = [](unsigned char byte) {
    return (byte < ' ' && byte != '\t') || byte == 0x7f;
  };
  return std::ranges::any_of(text, controls) ? fmt::format("{:?}", text) : std::string(text);
}

}  // namespace magnet
