#include "report/scan_page_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "report/escape.h"

namespace magnet::report {
namespace {

// Beyond so many cells, what lies between an equal start and an equal end is not aligned.
constexpr size_t kMostDiffCells = 16'000'000;
constexpr size_t kContextLines = 3;

using Alignment = std::vector<std::pair<size_t, size_t>>;

// A word or a line. Those with the same `form` differ in their names and numbers at most.
struct DiffUnit {
  uint64_t exact = 0;
  uint64_t form = 0;
};

// The ascending pairs that have the most in common.
Alignment align_units(const std::vector<DiffUnit>& a, const std::vector<DiffUnit>& b) {
  size_t start = 0, tail = 0;
  const size_t shorter = std::min(a.size(), b.size());
  while (start < shorter && a[start].exact == b[start].exact) ++start;
  while (start + tail < shorter && a[a.size() - 1 - tail].exact == b[b.size() - 1 - tail].exact)
    ++tail;
  Alignment pairs;
  for (size_t i = 0; i < start; ++i) pairs.emplace_back(i, i);

  const size_t rows = a.size() - start - tail, columns = b.size() - start - tail;
  if (rows * columns <= kMostDiffCells) {
    const auto worth = [&](size_t i, size_t j) {
      const DiffUnit &x = a[start + i], &y = b[start + j];
      return x.exact == y.exact ? 3 : x.form == y.form ? 2 : 0;
    };
    std::vector<uint16_t> table((rows + 1) * (columns + 1));  // the best from there on
    const auto best = [&](size_t i, size_t j) -> uint16_t& { return table[i * (columns + 1) + j]; };
    for (size_t i = rows; i-- > 0;) {
      for (size_t j = columns; j-- > 0;) {
        best(i, j) =
            std::max<int>({best(i + 1, j), best(i, j + 1), best(i + 1, j + 1) + worth(i, j)});
      }
    }
    for (size_t i = 0, j = 0; i < rows && j < columns;) {
      if (worth(i, j) > 0 && best(i, j) == best(i + 1, j + 1) + worth(i, j)) {
        pairs.emplace_back(start + i++, start + j++);
      } else {
        ++(best(i + 1, j) >= best(i, j + 1) ? i : j);
      }
    }
  }
  for (size_t i = tail; i > 0; --i) pairs.emplace_back(a.size() - i, b.size() - i);
  return pairs;
}

bool is_word_byte(unsigned char byte) {
  return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

struct DiffLine {
  explicit DiffLine(std::string_view line) : text(line) {
    for (size_t at = 0, end = 1; at < text.size(); at = end++) {
      if (std::isspace(static_cast<unsigned char>(text[at])) != 0) continue;
      const bool is_word = is_word_byte(text[at]);
      while (is_word && end < text.size() && is_word_byte(text[end])) ++end;
      const std::string_view word = words.emplace_back(text.substr(at, end - at));
      units.push_back({hash_bytes(word), hash_bytes(word)});
      whole = {hash_bytes(word, whole.exact), hash_bytes(is_word ? "w" : word, whole.form)};
    }
  }

  std::string html(const std::vector<bool>& is_shared) const {
    std::string markup;
    size_t done = 0;
    for (size_t i = 0; i < words.size(); ++i) {
      const size_t start = words[i].data() - text.data();
      markup += escaped(text.substr(done, start - done));
      if (!is_shared[i] && (i == 0 || is_shared[i - 1])) markup += "<mark>";
      markup += escaped(words[i]);
      if (!is_shared[i] && (i + 1 == words.size() || is_shared[i + 1])) markup += "</mark>";
      done = start + words[i].size();
    }
    return markup;
  }

  std::string_view text;
  std::vector<std::string_view> words;
  std::vector<DiffUnit> units;
  DiffUnit whole;
};

struct DiffColumn {
  explicit DiffColumn(const DiffSide& side) : first_line(side.first_line) {
    size_t margin = std::string::npos;
    for (const std::string& line : side.lines)
      margin = std::min(margin, line.find_first_not_of(" \t"));
    for (const std::string_view line : side.lines) {
      units.push_back(lines.emplace_back(line.substr(std::min(margin, line.size()))).whole);
    }
  }

  // Null past the end.
  const DiffLine* line_at(size_t at) const { return at < lines.size() ? &lines[at] : nullptr; }

  uint32_t first_line;
  std::vector<DiffLine> lines;
  std::vector<DiffUnit> units;
};

constexpr size_t kNoLine = SIZE_MAX;

// Lines between two aligned ones stand opposite each other in their order.
Alignment rows_of_diff(const DiffColumn& left, const DiffColumn& right) {
  Alignment anchors = align_units(left.units, right.units), rows;
  anchors.emplace_back(left.lines.size(), right.lines.size());
  size_t i = 0, j = 0;
  for (const auto& [next_i, next_j] : anchors) {
    while (i < next_i || j < next_j) {
      rows.emplace_back(i < next_i ? i++ : kNoLine, j < next_j ? j++ : kNoLine);
    }
    rows.emplace_back(i++, j++);
  }
  rows.pop_back();
  return rows;
}

std::string diff_row_html(const DiffColumn& left, size_t i, const DiffColumn& right, size_t j) {
  const DiffLine *a = left.line_at(i), *b = right.line_at(j);
  std::vector<bool> shared_a(a != nullptr ? a->words.size() : 0);
  std::vector<bool> shared_b(b != nullptr ? b->words.size() : 0);
  if (a != nullptr && b != nullptr) {
    for (const auto& [x, y] : align_units(a->units, b->units)) shared_a[x] = shared_b[y] = true;
  }
  const auto cells = [](const DiffLine* line, size_t number, const std::vector<bool>& is_shared) {
    return line == nullptr ? std::string(R"(<th></th><td class="none"></td>)")
                           : fmt::format("<th>{}</th><td>{}</td>", number, line->html(is_shared));
  };
  return fmt::format("<tr>{}{}</tr>\n", cells(a, left.first_line + i, shared_a),
                     cells(b, right.first_line + j, shared_b));
}

}  // namespace

std::string diff_html(const DiffSide& left, const DiffSide& right, bool abridged) {
  const DiffColumn a(left), b(right);
  const Alignment rows = rows_of_diff(a, b);
  const auto is_equal = [&](size_t row) {
    const auto [i, j] = rows[row];
    return i != kNoLine && j != kNoLine && a.units[i].exact == b.units[j].exact;
  };
  std::string html = fmt::format(
      R"(<table class="diff"><col class="n"><col><col class="n"><col><thead><tr><th colspan="2">{}</th><th colspan="2">{}</th></tr></thead><tbody>)",
      escaped(left.title), escaped(right.title));
  for (size_t row = 0; row < rows.size();) {
    size_t end = row + 1;
    while (is_equal(row) && end < rows.size() && is_equal(end)) ++end;
    const bool is_cut = abridged && end - row > 3 * kContextLines;
    for (const size_t first = row; row < end; ++row) {
      if (is_cut && row == first + kContextLines) {
        html += fmt::format(R"(<tr><td colspan="4" class="cut">{} equal lines</td></tr>)",
                            end - kContextLines - row);
        row = end - kContextLines;
      }
      html += diff_row_html(a, rows[row].first, b, rows[row].second);
    }
  }
  return html + "</tbody></table>";
}

}  // namespace magnet::report
