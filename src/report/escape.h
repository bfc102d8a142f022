#pragma once

#include <string>
#include <string_view>

namespace magnet::report {

// For the content of an element or a quoted attribute, in HTML or SVG.
inline std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    markup += is_markup ? "&#" + std::to_string(letter) + ";" : std::string{letter};
  }
  return markup;
}

}  // namespace magnet::report
