#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace magnet::python {

// A statement or a block's header, over however many lines.
struct LogicalLine {
  size_t start = 0;
  size_t end = 0;
  bool is_whole = true;  // its brackets and quotes are closed
};

// Blanks the comments, backslashes and line ends within each, so that no byte moves.
std::vector<LogicalLine> join_logical_lines(std::string& text);

}  // namespace magnet::python
