#include "report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/escape.h"

namespace magnet::report {
namespace {

constexpr double kWidth = 480, kHeight = 290;
constexpr double kLeft = 52, kRight = kWidth - 18, kTop = 10, kBottom = kHeight - 44;
constexpr size_t kMostLinePoints = 600;
constexpr size_t kMostMarkedPoints = 40;
constexpr double kLetterWidth = 6.5;
constexpr size_t kInks = 8;  // in the page's style

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

struct Axis {
  Range range;
  double from, to;  // in the picture
  std::vector<std::pair<double, std::string>> ticks = {};
  bool is_log = false;

  double operator()(double value) const {
    const double at = is_log ? std::log10(value) : value;
    return std::lerp(from, to, (at - range.low) / (range.high - range.low));
  }
};

// Widened to ticks at multiples of 1, 2 or 5 times a power of ten.
Axis linear_axis(Range range, double from, double to) {
  constexpr double kSlack = 1e-6;
  if (range.high - range.low <= kSlack * std::abs(range.high)) {
    const double margin = range.high == 0 ? 1 : std::abs(range.high) / 20;
    range = {range.low == 0 ? 0 : range.low - margin, range.high + margin};
  }
  const double rough = (range.high - range.low) / 6;
  double step = std::pow(10, std::floor(std::log10(rough)));
  step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : 2;
  const int64_t first = std::llround(std::floor(range.low / step + kSlack));
  const int64_t last = std::llround(std::ceil(range.high / step - kSlack));
  Axis axis{{first * step, last * step}, from, to};
  for (int64_t tick = first; tick <= last; ++tick)
    axis.ticks.emplace_back(tick * step, fmt::format("{:.7g}", tick * step));
  return axis;
}

Axis x_axis(const Chart& chart, Range range) {
  Axis axis{{-0.5, chart.categories.size() - 0.5}, kLeft, kRight};
  const auto room = static_cast<size_t>((kRight - kLeft) / kLetterWidth);
  for (const std::string& name : chart.categories) {
    const size_t letters = std::max<size_t>(1, room / chart.categories.size());
    axis.ticks.emplace_back(axis.ticks.size(), name.size() <= letters
                                                   ? name
                                                   : fmt::format("{:.{}}…", name, letters - 1));
  }
  if (!chart.categories.empty()) return axis;
  if (!chart.log_x) return linear_axis(range, kLeft, kRight);
  axis.is_log = true;
  axis.range = {std::floor(std::log10(range.low)), std::floor(std::log10(range.high)) + 1};
  for (auto power = static_cast<int>(axis.range.low); power <= axis.range.high; ++power)
    axis.ticks.emplace_back(std::pow(10, power), fmt::format("{:g}", std::pow(10, power)));
  return axis;
}

// The means of equal stretches, so that a long run's page stays small.
std::vector<Point> thinned(const std::vector<Point>& points) {
  const size_t stretch = points.size() / kMostLinePoints + 1;
  std::vector<Point> means;
  for (size_t first = 0; first < points.size(); first += stretch) {
    const size_t count = std::min(stretch, points.size() - first);
    Point& mean = means.emplace_back();
    for (size_t i = first; i < first + count; ++i)
      mean = {mean.x + points[i].x / count, mean.y + points[i].y / count};
  }
  return means;
}

std::string grid(const Axis& x, const Axis& y, const std::string& x_label) {
  std::string svg;
  for (const auto& [value, label] : y.ticks) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0} {2:.1f}H{1}"/><text x="{3}" y="{2:.1f}" dy="4" text-anchor="end">{4}</text>)",
        kLeft, kRight, y(value), kLeft - 6, label);
  }
  const auto centred = [&](double at, double height, const std::string& text) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", at, height,
                       escaped(text));
  };
  for (const auto& [value, label] : x.ticks) centred(x(value), kBottom + 17, label);
  centred((kLeft + kRight) / 2, kHeight - 6, x_label);
  return svg;
}

std::string path(const std::vector<Point>& points, const Axis& x, const Axis& y, Mark mark) {
  std::string steps;
  for (const Point& point : thinned(points))
    steps += fmt::format("{}{:.1f} {:.1f}", steps.empty() ? 'M' : 'L', x(point.x), y(point.y));
  return fmt::format(R"(<path class="{}" d="{}"/>)", mark == Mark::area ? "area" : "line", steps);
}

std::string dots(const std::vector<Point>& points, const Axis& x, const Axis& y) {
  std::string svg;
  for (const Point& point : points) {
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{:.4g}</title></circle>)",
                       x(point.x), y(point.y), point.y);
  }
  return svg;
}

std::string bars(const Chart& chart, size_t number, const Axis& x, const Axis& y) {
  const double group = 0.8 * (x(1) - x(0));
  const double width = group / chart.series.size();
  std::string svg;
  for (const Point& point : chart.series[number].points) {
    svg += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{:.4g}</title></rect>)",
        x(point.x) - group / 2 + number * width, y(point.y), width - 1, kBottom - y(point.y),
        point.y);
  }
  return svg;
}

std::string marks(const Chart& chart, size_t number, const Axis& x, const Axis& y) {
  const std::vector<Point>& points = chart.series[number].points;
  if (chart.mark == Mark::bars) return bars(chart, number, x, y);
  if (chart.mark == Mark::dots) return dots(points, x, y);
  const bool is_marked = chart.mark == Mark::line && points.size() <= kMostMarkedPoints;
  return path(points, x, y, chart.mark) + (is_marked ? dots(points, x, y) : "");
}

}  // namespace

bool Chart::is_empty() const {
  return std::ranges::all_of(series, [](const Series& one) { return one.points.empty(); });
}

std::string Chart::to_html() const {
  Range xs, ys;
  if (y_from_zero || mark == Mark::bars) ys.include(0);
  if (threshold) xs.include(*threshold);
  for (const Series& one : series) {
    for (const Point& point : one.points) {
      xs.include(point.x);
      ys.include(point.y);
    }
  }
  const Axis x = x_axis(*this, xs);
  const Axis y = linear_axis(ys, kBottom, kTop);

  std::string svg = grid(x, y, x_label);
  std::string legend;
  for (size_t number = 0; number < series.size(); ++number) {
    if (series[number].points.empty()) continue;
    const size_t ink = number % kInks;
    svg += fmt::format(R"(<g class="series s{}">{}</g>)", ink, marks(*this, number, x, y));
    if (series.size() == 1) continue;
    legend += fmt::format(R"( <span class="key s{}">{}</span>)", ink, escaped(series[number].name));
  }
  if (threshold) {
    svg += fmt::format(R"(<path class="rule" d="M{:.1f} {}V{}"/>)", x(*threshold), kTop, kBottom);
    legend += R"( <span class="key dashed">threshold</span>)";
  }
  return fmt::format(
      R"(<figure><figcaption><b>{0}</b>{1}</figcaption><svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg></figure>)",
      escaped(title), legend, kWidth, kHeight, svg);
}

}  // namespace magnet::report
