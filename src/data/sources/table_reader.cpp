#include "data/sources/table_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

constexpr std::string_view kSeparators = "\t,;| ";
constexpr size_t kMaxRowBytes = size_t{16} << 20;
constexpr size_t kMaxColumns = 1 << 14;  // those beyond are ignored
constexpr uint64_t kMaxLinesAboveHeader = 100;
constexpr size_t kAbsent = std::string::npos;

std::string as_column_name(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return name;
}

// An id may start with '#', but not with "# ".
bool is_remark(std::string_view line) {
  return line == "#" || line.starts_with("# ") || line.starts_with("sep=");
}

}  // namespace

TableReader::TableReader(std::filesystem::path path, std::vector<Column> columns)
    : path_(std::move(path)), columns_(std::move(columns)), file_(open_text(path_)) {
  required_columns() == 1 ? find_shape_of_list() : find_shape();
}

// Looks for a header, passing over lines that could be a title but not a row.
void TableReader::find_shape() {
  const auto start = file_.tellg();
  const auto splits_into_row = [&](char separator) {
    separator_ = separator;
    split_line(false);
    return filled_fields() >= required_columns();
  };
  std::string first_row;
  while (lines_read_ < kMaxLinesAboveHeader && next_line()) {
    for (const char separator : kSeparators) {
      if (splits_into_row(separator) && adopt_header()) return;
    }
    if (is_remark(line_) || line_.find_first_not_of(kSeparators) == std::string::npos) continue;
    if (first_row.empty()) first_row = line_;
    // A title has spaces too, but no label where a row has it.
    const bool spaced_row = splits_into_row(' ') && parse_label(fields_[required_columns() - 1]);
    if (spaced_row ||
        std::ranges::any_of(kSeparators.substr(0, kSeparators.find(' ')), splits_into_row))
      break;
  }
  line_ = first_row;
  if (std::ranges::none_of(kSeparators, splits_into_row)) {
    // The first row is faulty. Its likeliest separator gives the best message.
    const size_t found = first_row.find_first_of(kSeparators);
    separator_ = found == std::string::npos ? ' ' : first_row[found];
  }
  take_columns_in_order(start);
}

// Any line could be a row of a table that needs one column, so a title is known by its spaces or
// its several fields.
void TableReader::find_shape_of_list() {
  const auto start = file_.tellg();
  std::optional<char> of_first_row;
  while (lines_read_ < kMaxLinesAboveHeader && next_line()) {
    if (is_remark(line_) || line_.find_first_not_of(kSeparators) == std::string::npos) continue;
    const auto* found = std::ranges::find_if(kSeparators, [&](char separator) {
      separator_ = separator;
      split_line(false);
      return fields_.size() > 1;
    });
    if (filled_fields() == 0) continue;
    const bool is_one_word = found == kSeparators.end();
    const bool is_spaced = !is_one_word && *found == ' ';
    if (is_one_word) separator_ = '\t';
    // "File list" is a title, though its first word could name the ids.
    if (adopt_header() &&
        (!is_spaced || filled_fields() == 1 || std::ranges::count(places_, kAbsent) == 0))
      return;
    header_.clear();
    if (!of_first_row) of_first_row = is_spaced ? '\t' : separator_;
    if (is_one_word) break;
  }
  separator_ = of_first_row.value_or('\t');
  take_columns_in_order(start);
}

void TableReader::take_columns_in_order(std::streampos start) {
  places_.clear();
  for (size_t column = 0; column < columns_.size(); ++column) places_.push_back(column);
  file_.seekg(start);
  lines_read_ = 0;
}

bool TableReader::adopt_header() {
  std::vector<std::string> names(fields_.size());
  std::ranges::transform(fields_, names.begin(), as_column_name);
  if (separator_ == ' ' && fields_.front() == "#") names.erase(names.begin());
  std::vector<size_t> places;
  for (const Column& column : columns_) {
    auto found = names.end();
    for (const std::string_view name : column.names) {
      if (found == names.end()) found = std::ranges::find(names, as_column_name(name));
    }
    if (found == names.end() && column.required) return false;
    places.push_back(found == names.end() ? kAbsent : found - names.begin());
  }
  for (const size_t place : places) {
    if (place != kAbsent && std::ranges::count(names, names[place]) > 1) {
      row_line_ = lines_read_;
      fail(fmt::format("two columns are named {}: remove one", excerpt(names[place])));
    }
  }
  places_ = std::move(places);
  header_ = fields_;
  return true;
}

void TableReader::require_header() const {
  if (!has_header()) {
    throw InputError("{} needs a header with the columns {}", path_.string(), required_names());
  }
}

bool TableReader::next_line() {
  if (!read_line(file_, line_, kMaxRowBytes)) return false;
  ++lines_read_;
  // Files that were joined bring their marks along.
  if (line_.starts_with(kByteOrderMark)) line_.erase(0, kByteOrderMark.size());
  if (line_.size() + kByteOrderMark.size() >= kMaxRowBytes) {
    row_line_ = lines_read_;
    fail("the line is longer than 16 MiB, so this is not a table");
  }
  return true;
}

bool TableReader::split_line(bool continues) {
  if (!continues) fields_.clear();
  const std::string_view ends = separator_ == ' ' ? " \t" : std::string_view(&separator_, 1);
  std::string_view rest = line_;
  for (bool quoted = continues;; quoted = false) {
    if (!quoted) {
      while (rest.starts_with(' ') || (separator_ != '\t' && rest.starts_with('\t'))) {
        rest.remove_prefix(1);
      }
      fields_.emplace_back();
      quoted = rest.starts_with('"');
      if (quoted) rest.remove_prefix(1);
    }
    while (quoted) {
      const size_t quote = rest.find('"');
      fields_.back() += rest.substr(0, quote);
      if (quote == std::string_view::npos) return false;
      rest.remove_prefix(quote + 1);
      quoted = rest.starts_with('"');  // two quotes stand for one
      if (quoted) {
        fields_.back() += '"';
        rest.remove_prefix(1);
      }
    }
    const size_t end = ends.size() == 1 ? rest.find(separator_) : rest.find_first_of(ends);
    fields_.back() += trim(rest.substr(0, end));
    if (end == std::string_view::npos || fields_.size() == kMaxColumns) return true;
    rest.remove_prefix(end + 1);
  }
}

bool TableReader::next() {
  while (next_line()) {
    if (is_remark(line_)) continue;
    row_line_ = lines_read_;
    for (bool closed = split_line(false); !closed; closed = split_line(true)) {
      if (fields_.back().size() > kMaxRowBytes || !next_line()) fail("a quote is never closed");
      fields_.back() += '\n';
    }
    // The header comes again where files were joined.
    if (filled_fields() == 0 || fields_ == header_) continue;
    ++rows_;
    check_width();
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].required && places_[column] >= fields_.size()) {
        fail(
            fmt::format("expected the columns {}, but found {}", required_names(), excerpt(line_)));
      }
    }
    return true;
  }
  return false;
}

// Such a row may be two that lost the line end between them, or have a separator within an id.
void TableReader::check_width() const {
  if (!has_header()) return;
  const size_t named = header_.size() - (separator_ == ' ' && header_.front() == "#" ? 1 : 0);
  size_t width = fields_.size();
  while (fields_[width - 1].empty()) --width;
  if (width > named) {
    fail(fmt::format("the row has {} fields and the header {}: {}", width, named, excerpt(line_)));
  }
}

std::string_view TableReader::operator[](size_t column) const {
  if (places_[column] >= fields_.size()) return {};
  const std::string_view field = trim(fields_[places_[column]]);
  const bool in_single_quotes = field.size() > 1 && field.front() == '\'' && field.back() == '\'';
  return in_single_quotes ? field.substr(1, field.size() - 2) : field;
}

double TableReader::number(size_t column) const {
  std::string text((*this)[column]);
  // No number of these tables has a separator of thousands.
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(fmt::format("{} must be a number, not {}", columns_[column].names.front(),
                     excerpt((*this)[column])));
  }
  return value;
}

bool TableReader::flag(size_t column) const {
  const std::string_view text = (*this)[column];
  const std::optional<bool> value = text.empty() ? false : parse_label(text);
  if (!value) {
    fail(fmt::format("{} must be true or false, not {}", columns_[column].names.front(),
                     excerpt(text)));
  }
  return *value;
}

void TableReader::fail(std::string_view problem) const {
  throw InputError("{}:{}: {}", path_.string(), row_line_, problem);
}

size_t TableReader::filled_fields() const {
  return std::ranges::count_if(fields_, [](const std::string& field) { return !field.empty(); });
}

size_t TableReader::required_columns() const {
  return std::ranges::count(columns_, true, &Column::required);
}

std::string TableReader::required_names() const {
  std::vector<std::string_view> names;
  for (const Column& column : columns_) {
    if (column.required) names.push_back(column.names.front());
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace magnet
