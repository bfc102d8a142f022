#include "models/inputs/sub_tokens.h"

namespace magnet {
namespace {

// Keeps a long string literal from costing more than a name.
constexpr size_t kMostPieces = 8;

// <cctype> depends on the locale, and a model must split alike everywhere.
bool is_upper(char sign) {
  return sign >= 'A' && sign <= 'Z';
}

bool is_lower(char sign) {
  return sign >= 'a' && sign <= 'z';
}

bool is_digit(char sign) {
  return sign >= '0' && sign <= '9';
}

// The length of the word or number with which `text` starts.
size_t piece_length(std::string_view text) {
  const auto end_of_run = [&](size_t at, bool (*belongs)(char)) {
    while (at < text.size() && belongs(text[at])) ++at;
    return at;
  };
  if (is_digit(text[0])) return end_of_run(0, is_digit);
  const size_t capitals = end_of_run(0, is_upper);
  if (capitals <= 1) return end_of_run(capitals, is_lower);
  // The last capital of HTTPHeader starts the next word.
  return capitals < text.size() && is_lower(text[capitals]) ? capitals - 1 : capitals;
}

}  // namespace

std::vector<std::string> split_sub_tokens(std::string_view token) {
  std::vector<std::string> pieces;
  for (std::string_view rest = token; !rest.empty() && pieces.size() < kMostPieces;) {
    const size_t length = piece_length(rest);
    if (length > 0) {
      for (char& sign : pieces.emplace_back(rest.substr(0, length))) {
        if (is_upper(sign)) sign += 'a' - 'A';
      }
    }
    rest.remove_prefix(length > 0 ? length : 1);
  }
  if (pieces.empty()) pieces.emplace_back(token);
  return pieces;
}

}  // namespace magnet
