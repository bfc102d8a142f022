#include "base/csv.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <vector>

namespace magnet {
namespace {

std::string text_cell(std::string text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string::npos && text.find_first_of("=+-@") == first) text.insert(0, "'");
  // Where the comma is the decimal sign, spreadsheets split at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string cell(const nlohmann::ordered_json& value) {
  if (value.is_string()) return text_cell(value);
  if (value.is_array()) {
    return text_cell(fmt::to_string(fmt::join(value.get<std::vector<std::string>>(), ",")));
  }
  return value.is_null() ? "" : value.dump();
}

}  // namespace

std::string csv_line(const nlohmann::ordered_json& cells) {
  std::vector<std::string> texts;
  for (const auto& value : cells) texts.push_back(cell(value));
  return fmt::format("{}\n", fmt::join(texts, ","));
}

}  // namespace magnet
