#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace magnet {

// Figures for people, in the forms in which they paste them. Text stays text in each.
struct Table {
  using Cell = nlohmann::ordered_json;  // text, a number, a list of words, or null for none

  std::string name;  // fit for a file
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows = {};

  // Such columns are set flush right.
  bool holds_numbers(size_t column) const;

  std::string to_text() const;
  std::string to_csv() const;
  std::string to_markdown() const;
  std::string to_latex() const;
};

// Real numbers get four decimals, unless those would all be zero.
std::string cell_text(const Table::Cell& cell);

}  // namespace magnet
