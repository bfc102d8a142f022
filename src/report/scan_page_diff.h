#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace magnet::report {

struct DiffSide {
  std::string title;
  uint32_t first_line = 1;
  std::span<const std::string> lines;
};

// A table with like lines in one row, and the words that differ in them marked. White space is no
// difference. If `abridged`, long runs of equal lines are only counted.
std::string diff_html(const DiffSide& left, const DiffSide& right, bool abridged);

}  // namespace magnet::report
