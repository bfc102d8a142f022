#include "graphs/lost_function.h"

#include <fmt/format.h>

#include <charconv>

namespace magnet {
namespace {

constexpr std::string_view kLossMark = " function(s) lost: ";

}  // namespace

std::string describe_losses(std::span<const LostFunction> lost) {
  std::string text;
  for (const auto& [name, line] : lost) {
    text += text.empty() ? fmt::format("; {}{}", lost.size(), kLossMark) : ", ";
    text += fmt::format("{} at line {}", name.empty() ? "one with no name" : name, line);
  }
  return text;
}

size_t count_losses(std::string_view reason) {
  const size_t mark = reason.find(kLossMark);
  if (mark == std::string_view::npos) return 0;
  const std::string_view digits = reason.substr(reason.rfind(' ', mark - 1) + 1);
  const char* const first = digits.data();
  size_t count = 0;
  std::from_chars(first, first + digits.size(), count);
  return count;
}

}  // namespace magnet
