#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

namespace magnet {

// A list as a sentence has it: "Java, C and Python".
template <class Word>
std::string listing(const std::vector<Word>& words, std::string_view conjunction) {
  if (words.size() < 2) return fmt::to_string(fmt::join(words, ""));
  return fmt::format("{} {} {}", fmt::join(words.begin(), words.end() - 1, ", "), conjunction,
                     words.back());
}

}  // namespace magnet
