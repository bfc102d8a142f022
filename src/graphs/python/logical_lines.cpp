#include "graphs/python/logical_lines.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace magnet::python {
namespace {

constexpr std::string_view kBlanks = " \t\f\n";

// No expression has these words, so a bracket that is open before one was never closed.
bool starts_statement(std::string_view rest) {
  constexpr std::array kStarts = {"def ", "async def ", "class ", "return", "import ", "while ",
                                  "try:", "with ",      "elif ",  "raise ", "assert "};
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  return std::ranges::any_of(kStarts, [&](std::string_view start) {
    return rest.starts_with(start) &&
           (start != "return" || rest.find_first_of(kBlanks) == start.size());
  });
}

// Moves `at` past the string that starts there, and returns whether it is closed.
bool skip_string(std::string_view text, size_t& at) {
  const std::string_view three = text.substr(at, 3);
  const std::string_view quote = three == "'''" || three == R"(""")" ? three : three.substr(0, 1);
  for (at += quote.size(); at < text.size(); at = std::min(at + 1, text.size())) {
    if (text.substr(at).starts_with(quote)) {
      at += quote.size();
      return true;
    }
    if (text[at] == '\n' && quote.size() == 1) return false;
    if (text[at] == '\\') ++at;
  }
  return false;
}

LogicalLine join_line(std::string& text, size_t start) {
  bool is_whole = true;
  size_t depth = 0;
  size_t at = start;
  while (at < text.size()) {
    const char symbol = text[at];
    if (symbol == '\n') {
      if (depth == 0 || !is_whole || starts_statement(std::string_view(text).substr(at + 1))) break;
      text[at++] = ' ';
    } else if (symbol == '#') {
      while (at < text.size() && text[at] != '\n') text[at++] = ' ';
    } else if (symbol == '\\' && text[at + 1] == '\n') {
      text[at++] = ' ';
      text[at++] = ' ';
    } else if (symbol == '"' || symbol == '\'') {
      is_whole &= skip_string(text, at);
    } else {
      if (symbol == '(' || symbol == '[' || symbol == '{') ++depth;
      if (symbol == ')' || symbol == ']' || symbol == '}') {
        is_whole &= depth > 0;
        depth -= depth > 0 ? 1 : 0;
      }
      ++at;
    }
  }
  return {start, at, is_whole && depth == 0};
}

}  // namespace

std::vector<LogicalLine> join_logical_lines(std::string& text) {
  std::vector<LogicalLine> lines;
  for (size_t at = 0; (at = text.find_first_not_of(kBlanks, at)) != std::string::npos;) {
    const bool is_comment = text[at] == '#';
    const LogicalLine line = join_line(text, at);
    if (!is_comment) lines.push_back(line);
    at = line.end;
  }
  return lines;
}

}  // namespace magnet::python
