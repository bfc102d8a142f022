#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace magnet::report {

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;
  std::vector<Point> points = {};
};

enum class Mark : uint8_t { line, area, dots, bars };

struct Chart {
  std::string title;
  std::string x_label;
  Mark mark = Mark::line;
  std::vector<Series> series = {};
  std::vector<std::string> categories = {};  // if any, x is a place among them
  bool log_x = false;
  bool y_from_zero = false;
  std::optional<double> threshold = std::nullopt;  // an x to rule a line at

  bool is_empty() const;

  // A <figure> with inline SVG, styled by the page. Every y must be finite.
  std::string to_html() const;
};

}  // namespace magnet::report
