#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

struct Column {
  // What a header may call it, the best name first. Case and punctuation do not count.
  std::vector<std::string_view> names;
  bool required = true;
};

// Streams the rows of a table as people save it: separated by tabs, commas, semicolons, bars or
// spaces, with quotes, blank rows, comments, a title, and a header or none.
class TableReader {
 public:
  // Without a header that names the required `columns`, they are taken to be in this order.
  TableReader(std::filesystem::path path, std::vector<Column> columns);

  bool has_header() const { return !header_.empty(); }
  // For tables whose columns have no fixed order.
  void require_header() const;

  bool next();
  bool at_first_row() const { return rows_ == 1; }
  // Of the current row, by its place in `columns`. Empty if an optional one is absent.
  std::string_view operator[](size_t column) const;
  double number(size_t column) const;
  bool flag(size_t column) const;  // false if it is empty

  // Throws an InputError with the file and the current line.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void find_shape();
  void find_shape_of_list();
  void take_columns_in_order(std::streampos start);
  bool adopt_header();
  void check_width() const;
  bool next_line();
  // Into `fields_`. Returns false if a quote is still open.
  bool split_line(bool continues);
  size_t filled_fields() const;
  size_t required_columns() const;
  std::string required_names() const;

  std::filesystem::path path_;
  std::vector<Column> columns_;
  std::ifstream file_;
  char separator_ = ' ';
  std::vector<std::string> header_;
  std::vector<size_t> places_;  // [columns] in a row
  std::string line_;
  std::vector<std::string> fields_;
  uint64_t lines_read_ = 0;
  uint64_t row_line_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace magnet
