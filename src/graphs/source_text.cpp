#include "graphs/source_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

namespace magnet {
namespace {

constexpr std::string_view kReplacementCharacter = "\xef\xbf\xbd";

std::string to_valid_utf8(std::string_view bytes) {
  using nlohmann::json;
  if (std::ranges::all_of(bytes, [](char byte) { return (byte & 0x80) == 0; })) {
    return std::string(bytes);
  }
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

// Translates the Unicode escape that `rest` starts with (JLS 3.3), and returns its length or zero.
size_t translate_escape(std::string_view rest, std::string& out) {
  const size_t first_digit = rest.find_first_not_of('u', 1);
  if (first_digit == 1 || first_digit == std::string_view::npos) return 0;
  const std::string_view digits = rest.substr(first_digit, 4);
  unsigned code = 0;
  const char* const first = digits.data();
  if (std::from_chars(first, first + digits.size(), code, 16).ptr - first != 4) return 0;
  if (code == '\r') {
    out += '\n';
  } else if (code == 0 || (code >= 0xd800 && code < 0xe000)) {
    out += fmt::format("\\u{:04x}", code);  // neither NUL nor half a pair can be put in the text
  } else {
    out += nlohmann::json::parse(fmt::format("\"\\u{}\"", digits)).get<std::string>();
  }
  return first_digit + 4;
}

}  // namespace

SourceText prepare_source(std::string_view bytes, UnicodeEscapes escapes) {
  const bool has_escapes = escapes == UnicodeEscapes::translated;
  const std::string valid = to_valid_utf8(bytes);
  std::string_view rest = valid;
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  if (rest.ends_with('\x1a')) rest.remove_suffix(1);  // the end-of-file mark of DOS (JLS 3.5)

  const auto may_change = [](char byte) {
    return byte == '\n' || byte == '\r' || byte == '\\' || byte == '\0' ||
           byte == kReplacementCharacter[0];
  };
  SourceText source{.text = {}, .line_starts = {0}};
  source.text.reserve(rest.size());
  while (!rest.empty()) {
    size_t taken = 1;
    if (rest[0] == '\n' || rest[0] == '\r') {
      if (rest.starts_with("\r\n")) taken = 2;
      source.text += '\n';
      source.line_starts.push_back(source.text.size());
    } else if (rest[0] == '\0') {
      source.text += ' ';  // Java allows NUL in comments and literals, and the grammar does not
    } else if (rest.starts_with(kReplacementCharacter)) {
      taken = kReplacementCharacter.size();
      source.text += '_';  // fits in a name as well as in a literal
    } else if (rest.starts_with("\\\\")) {
      taken = 2;
      source.text += "\\\\";
    } else if (const size_t length =
                   has_escapes && rest[0] == '\\' ? translate_escape(rest, source.text) : 0) {
      taken = length;
    } else {
      taken = std::find_if(rest.begin() + 1, rest.end(), may_change) - rest.begin();
      source.text += rest.substr(0, taken);
    }
    rest.remove_prefix(taken);
  }
  return source;
}

}  // namespace magnet
