#pragma once

#include <string>
#include <vector>

#include "base/table.h"
#include "report/chart.h"

namespace magnet::report {

struct Listing {
  std::string name;
  std::string text;
};

// One HTML page that needs no other file and runs no script. All that it is given is text.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void add_heading(const std::string& text);
  void add_paragraph(const std::string& text);
  // Side by side, as far as there is room. Empty ones are left out.
  void add_charts(const std::vector<Chart>& charts);
  void add_tables(const std::vector<Table>& tables);
  // Side by side, under a summary that folds them away.
  void add_listings(const std::string& summary, const std::vector<Listing>& listings, bool open);

  const std::vector<Table>& tables() const { return tables_; }
  std::string to_html() const;

 private:
  std::string title_;
  std::string body_;
  std::vector<Table> tables_;
};

}  // namespace magnet::report
