#include "data/sources/pair_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "data/sources/table_reader.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

enum : uint8_t {
  kA,
  kB,
  kLabel,
  kType,
  kSyntacticType,
  kLineSimilarity,
  kTokenSimilarity,
  kInternal
};

std::vector<Column> pair_columns(bool labelled) {
  return {{{"a", "id1", "idx1", "id_a", "function_id_one", "file_a", "file1", "func1", "left"}},
          {{"b", "id2", "idx2", "id_b", "function_id_two", "file_b", "file2", "func2", "right"}},
          {{"label", "clone", "is_clone", "truth", "target"}, labelled},
          {{"clone_type", "type"}, false},
          {{"syntactic_type"}, false},
          {{"similarity_line"}, false},
          {{"similarity_token"}, false},
          {{"internal"}, false}};
}

// `none` leaves the type to be computed.
CloneType named_type(const TableReader& row) {
  using enum CloneType;
  // Type 3 alone does not say which band.
  constexpr std::array<std::pair<std::string_view, CloneType>, 15> kNames = {{{"1", t1},
                                                                              {"2", t2},
                                                                              {"vst3", vst3},
                                                                              {"st3", st3},
                                                                              {"mt3", mt3},
                                                                              {"4", t4},
                                                                              {"wt3", t4},
                                                                              {"wt34", t4},
                                                                              {"wt3t4", t4},
                                                                              {"3", none},
                                                                              {"", none},
                                                                              {"na", none},
                                                                              {"nan", none},
                                                                              {"null", none},
                                                                              {"none", none}}};
  std::string name = lower_case(row[kType]);
  if (name.ends_with(".0")) name.resize(name.size() - 2);
  std::erase_if(name, [](unsigned char c) { return std::ispunct(c) != 0 || c == ' '; });
  name.erase(0, name.starts_with("type") ? 4 : name.starts_with('t') ? 1 : 0);
  const auto* known =
      std::ranges::find(kNames, name, [](const auto& entry) { return entry.first; });
  if (known == kNames.end()) {
    row.fail(fmt::format("{} is not a clone type: use T1, T2, VST3, ST3, MT3, T4 or nothing{}",
                         excerpt(row[kType]),
                         row.has_header() ? "" : ", or add a header that names the columns"));
  }
  return known->second;
}

CloneType bigclonebench_type(const TableReader& row) {
  using enum CloneType;
  const double syntactic_type = row.number(kSyntacticType);
  if (syntactic_type == 1) return t1;
  if (syntactic_type == 2) return t2;
  if (syntactic_type != 3) row.fail("syntactic_type must be 1, 2 or 3");
  if (row[kLineSimilarity].empty() || row[kTokenSimilarity].empty()) return none;
  const auto [low, high] = std::minmax({row.number(kLineSimilarity), row.number(kTokenSimilarity)});
  if (!(low >= 0 && high <= 1)) row.fail("a similarity must be between 0 and 1");
  // The database files clones whose renaming is not consistent under type 3.
  if (low == 1) return t2;
  return low >= 0.9 ? vst3 : low >= 0.7 ? st3 : low >= 0.5 ? mt3 : t4;
}

}  // namespace

bool read_pair_file(const PairFile& file, const FragmentTable& fragments, bool skip_unknown,
                    const PairVisitor& visit) {
  TableReader row(file.path, pair_columns(!file.all_clones));
  while (row.next()) {
    if (file.without_internal && row.flag(kInternal)) continue;
    SourcePair pair{{}, row[kA], row[kB]};
    pair.a = fragments.find(pair.a_name).value_or(kUnknownFragment);
    pair.b = fragments.find(pair.b_name).value_or(kUnknownFragment);
    const std::optional<bool> label = file.all_clones ? file.all_clones : parse_label(row[kLabel]);
    if (!label) {
      const bool header_of_other_names = row.at_first_row() && !row.has_header() &&
                                         pair.a == kUnknownFragment && pair.b == kUnknownFragment;
      if (header_of_other_names) continue;
      row.fail(fmt::format("{} is not a label: use 1 or true for a clone, and 0, -1 or false{}",
                           excerpt(row[kLabel]),
                           row.has_header() ? "" : ". The columns are a, b, label"));
    }
    if (!pair.is_known() && !skip_unknown) {
      row.fail(fmt::format(
          "no fragment has the id {}: correct it, or pass --skip-unknown to leave such pairs out",
          excerpt(pair.a == kUnknownFragment ? pair.a_name : pair.b_name)));
    }
    pair.clone = *label;
    // In the database's tables, the column TYPE says how the functions were found.
    if (pair.clone && row.has_header() && !row[kSyntacticType].empty()) {
      pair.type = bigclonebench_type(row);
    } else if (pair.clone && !file.all_clones && !row[kType].empty()) {
      pair.type = named_type(row);
    }
    visit(pair);
  }
  return row.has_header();
}

}  // namespace magnet
