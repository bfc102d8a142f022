#include "report/page.h"

#include <fmt/format.h>

#include "report/escape.h"

namespace magnet::report {
namespace {

// The colours of the series are Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8884; --wash: #8881; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 84rem; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid var(--faint); }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 1rem; }
.tables { display: flex; flex-wrap: wrap; gap: 1rem 3rem; margin: 1rem 0; }
.tables > div { max-width: 100%; overflow-x: auto; }
figure { margin: 0; }
svg text { font-size: 12px; fill: currentColor; }
.s0 { --ink: #0072b2; } .s1 { --ink: #e69f00; } .s2 { --ink: #009e73; }
.s3 { --ink: #cc79a7; } .s4 { --ink: #56b4e9; } .s5 { --ink: #d55e00; }
.s6 { --ink: #f0e442; } .s7 { --ink: currentColor; }
.series { fill: var(--ink); }
.line { fill: none; stroke: var(--ink); stroke-width: 2; stroke-linejoin: round; }
.area { fill-opacity: .35; stroke: var(--ink); }
.grid { stroke: var(--faint); }
.rule { stroke: currentColor; stroke-dasharray: 4 3; }
.key { margin-left: .6rem; white-space: nowrap; font-size: 13px; }
.key::before { content: "■ "; color: var(--ink); }
.key.dashed::before { content: "┆ "; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: bold; }
th, td { padding: .15rem .6rem; text-align: left; white-space: nowrap; border-bottom: 1px solid var(--faint); }
.number { text-align: right; }
summary { cursor: pointer; margin: .4rem 0; overflow-wrap: anywhere; }
.listings { display: flex; gap: 1rem; }
.listings > figure { flex: 1; min-width: 0; overflow-wrap: anywhere; }
pre { font-size: 12px; tab-size: 4; margin: 0; padding: .5rem; max-height: 26rem; overflow: auto; background: var(--wash); }
</style>
)";

std::string table_html(const Table& table) {
  std::vector<std::string_view> classes(table.columns.size());
  for (size_t column = 0; column < classes.size(); ++column)
    classes[column] = table.holds_numbers(column) ? R"( class="number")" : "";
  const auto row_html = [&](const auto& cells, std::string_view tag) {
    std::string html = "<tr>";
    for (size_t column = 0; column < cells.size(); ++column)
      html +=
          fmt::format("<{0}{1}>{2}</{0}>", tag, classes[column], escaped(cell_text(cells[column])));
    return html + "</tr>\n";
  };
  std::string html =
      fmt::format(R"(<div><table id="{}"><caption>{}</caption>{})", escaped(table.name),
                  escaped(table.title), row_html(table.columns, "th"));
  for (const auto& row : table.rows) html += row_html(row, "td");
  return html + "</table></div>\n";
}

}  // namespace

void Page::add_heading(const std::string& text) {
  body_ += fmt::format("<h2>{}</h2>\n", escaped(text));
}

void Page::add_paragraph(const std::string& text) {
  body_ += fmt::format("<p>{}</p>\n", escaped(text));
}

void Page::add_charts(const std::vector<Chart>& charts) {
  body_ += R"(<div class="charts">)";
  for (const Chart& chart : charts) {
    if (!chart.is_empty()) body_ += chart.to_html() + "\n";
  }
  body_ += "</div>\n";
}

void Page::add_tables(const std::vector<Table>& tables) {
  body_ += R"(<div class="tables">)";
  for (const Table& table : tables) body_ += table_html(tables_.emplace_back(table));
  body_ += "</div>\n";
}

void Page::add_listings(const std::string& summary, const std::vector<Listing>& listings,
                        bool open) {
  body_ += fmt::format(R"(<details{}><summary>{}</summary><div class="listings">)",
                       open ? " open" : "", escaped(summary));
  for (const Listing& listing : listings) {
    // A browser drops the first line end of a <pre>.
    body_ += fmt::format("<figure><figcaption>{}</figcaption><pre>\n{}</pre></figure>",
                         escaped(listing.name), escaped(listing.text));
  }
  body_ += "</div></details>\n";
}

std::string Page::to_html() const {
  return fmt::format("{0}<title>{1}</title></head>\n<body><h1>{1}</h1>\n{2}</body></html>\n", kHead,
                     escaped(title_), body_);
}

}  // namespace magnet::report
