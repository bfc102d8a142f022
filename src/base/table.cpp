#include "base/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "base/csv.h"

namespace magnet {
namespace {

using Lines = std::vector<std::vector<std::string>>;

// The heading and the rows, with each letter of text as `spell` writes it.
template <class Spell>
Lines spelled(const Table& table, Spell spell) {
  Lines lines;
  const auto add = [&](const auto& cells) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const auto& cell : cells) {
      std::string& text = line.emplace_back();
      for (const unsigned char letter : cell_text(cell))
        text += std::iscntrl(letter) != 0 ? " " : spell(static_cast<char>(letter));
    }
  };
  add(table.columns);
  for (const auto& row : table.rows) add(row);
  return lines;
}

std::string in_markdown(char letter) {
  const bool is_markup = std::string_view("\\`*_[]<>|&~$").find(letter) != std::string_view::npos;
  return is_markup ? std::string{'\\', letter} : std::string{letter};
}

std::string in_latex(char letter) {
  static const std::map<char, std::string> commands = {
      {'\\', "\\textbackslash{}"},
      {'~', "\\textasciitilde{}"},
      {'^', "\\textasciicircum{}"},
      {'<', "\\textless{}"},
      {'>', "\\textgreater{}"},
      {'|', "\\textbar{}"},
      {'[', "{[}"},
      {'*', "{*}"}};  // after \\, these two would start its options
  if (const auto found = commands.find(letter); found != commands.end()) return found->second;
  const bool is_special = std::string_view("#$%&_{}").find(letter) != std::string_view::npos;
  return is_special ? std::string{'\\', letter} : std::string{letter};
}

}  // namespace

std::string cell_text(const Table::Cell& cell) {
  if (cell.is_null()) return "-";
  if (cell.is_string()) return cell;
  if (cell.is_number_float()) {
    const double number = cell;
    const bool would_vanish = number != 0 && std::abs(number) < 1e-4;
    return would_vanish ? fmt::format("{:.2g}", number) : fmt::format("{:.4f}", number);
  }
  if (!cell.is_array()) return cell.dump();
  return fmt::to_string(fmt::join(cell.get<std::vector<std::string>>(), ","));
}

bool Table::holds_numbers(size_t column) const {
  return std::ranges::all_of(
      rows, [&](const auto& row) { return row[column].is_number() || row[column].is_null(); });
}

std::string Table::to_text() const {
  const Lines lines = spelled(*this, [](char letter) { return std::string{letter}; });
  std::vector<std::string> texts(lines.size());
  for (size_t column = 0; column < columns.size(); ++column) {
    size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line[column].size());
    const bool flush_right = holds_numbers(column);
    for (size_t at = 0; at < lines.size(); ++at) {
      if (column > 0) texts[at] += "  ";
      texts[at] += flush_right ? fmt::format("{:>{}}", lines[at][column], width)
                               : fmt::format("{:<{}}", lines[at][column], width);
    }
  }
  for (std::string& text : texts) text.erase(text.find_last_not_of(' ') + 1);
  return fmt::format("{}\n{}\n", title, fmt::join(texts, "\n"));
}

std::string Table::to_csv() const {
  std::string text = csv_line(columns);
  for (const auto& row : rows) text += csv_line(row);
  return text;
}

std::string Table::to_markdown() const {
  Lines lines = spelled(*this, in_markdown);
  std::vector<std::string>& rule = *lines.emplace(lines.begin() + 1);
  for (size_t column = 0; column < columns.size(); ++column)
    rule.emplace_back(holds_numbers(column) ? "--:" : "---");
  std::string text;
  for (const auto& line : lines) text += fmt::format("| {} |\n", fmt::join(line, " | "));
  return text;
}

std::string Table::to_latex() const {
  const Lines lines = spelled(*this, in_latex);
  std::string text = "\\begin{tabular}{";
  for (size_t column = 0; column < columns.size(); ++column)
    text += holds_numbers(column) ? 'r' : 'l';
  text += "}\n\\hline\n";
  for (size_t at = 0; at < lines.size(); ++at)
    text += fmt::format("{} \\\\\n{}", fmt::join(lines[at], " & "), at == 0 ? "\\hline\n" : "");
  return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace magnet
