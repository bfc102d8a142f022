#include "scan/output.h"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <ostream>
#include <ranges>

#include "base/csv.h"
#include "base/json_line.h"
#include "base/printable.h"

namespace magnet::scan {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMembersShown = 8;
constexpr size_t kNoticesShown = 20;

Json piece_json(const Piece* piece) {
  return {{"file", piece->file->path},
          {"start", piece->stretch.start},
          {"end", piece->stretch.end},
          {"name", piece->name},
          {"tree", piece->file->tree}};
}

Json pair_json(const ClonePair& pair) {
  return {{"a", piece_json(pair.a)},    {"b", piece_json(pair.b)},     {"score", pair.score},
          {"type", name_of(pair.type)}, {"kind", pair.a->kind_name()}, {"group", pair.group}};
}

Json group_json(const CloneGroup& group) {
  Json members;
  std::ranges::transform(group.members, std::back_inserter(members), piece_json);
  return {{"kind", group.members[0]->kind_name()},
          {"strongest", name_of(group.strongest())},
          {"weakest", name_of(group.weakest())},
          {"repeated_tokens", group.repeated_tokens},
          {"members", std::move(members)}};
}

Json notice_json(const Notice& notice) {
  return {{"file", notice.file->path},
          {"line", notice.line == 0 ? Json() : Json(notice.line)},
          {"tree", notice.file->tree},
          {"reason", notice.reason}};
}

// The usual guard against formulas, an apostrophe, would name another file.
std::string as_path_cell(const std::string& path) {
  return path.find_first_of("=+-@ \t\r\n") == 0 ? "./" + path : path;
}

// An element at a time, since a tree of millions would take gigabytes.
template <class Item>
void print_list(std::ostream& out, std::string_view key, const std::vector<Item>& items,
                Json (*to_json)(const Item&)) {
  out << ",\"" << key << "\":[\n";
  for (const Item& item : items)
    out << (&item == items.data() ? " " : ",") << json_line(to_json(item));
  out << ']';
}

}  // namespace

std::string shown_path(const Result& result, const SourceFile& file) {
  const std::filesystem::path& tree = result.trees[file.tree];
  return printable(tree == "." ? file.path : (tree / file.path).string());
}

std::string describe_name(const Piece& piece) {
  if (piece.kind == Kind::function) return printable(piece.name);
  if (piece.kind == Kind::file) return "the whole file";
  if (piece.kind == Kind::class_) return "class " + printable(piece.name);
  return piece.name.empty() ? "a block" : "a block in " + printable(piece.name);
}

std::string describe_place(const Result& result, const Piece& piece) {
  return fmt::format("{}:{}-{} {}", shown_path(result, *piece.file), piece.stretch.start,
                     piece.stretch.end, describe_name(piece));
}

std::string describe_group(const CloneGroup& group) {
  std::string types(name_of(group.strongest()));
  if (group.weakest() != group.strongest())
    types += fmt::format(" to {}", name_of(group.weakest()));
  const Piece& first = *group.members[0];
  return fmt::format("{}. {} {}{}, {}, about {} repeated tokens", group.links[0].group + 1,
                     group.members.size(), first.kind_name(),
                     first.kind == Kind::class_ ? "es" : "s", types, group.repeated_tokens);
}

std::string describe_notice(const Result& result, const Notice& notice) {
  return fmt::format("{}{}: {}", shown_path(result, *notice.file),
                     notice.line == 0 ? "" : fmt::format(":{}", notice.line),
                     printable(notice.reason));
}

std::string describe_left_out(const LeftOut& left_out) {
  std::vector<std::string> parts;
  const auto add = [&](size_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  };
  add(left_out.ignored_files, "file(s) that git ignores");
  add(left_out.ignored_folders, "folder(s) that git ignores");
  add(left_out.generated_files, "generated file(s)");
  add(left_out.marked_lines, "marked line(s)");
  if (parts.empty()) return {};
  return fmt::format(" Left out: {}; --read-all reads them.", fmt::join(parts, ", "));
}

std::string summarize_scan(const Result& result) {
  const auto& [pairs, groups, left_out] = result.findings;
  const Inventory& inventory = result.inventory;
  std::vector<std::string> counts;
  for (size_t type = 0; type < kCloneTypeNames.size(); ++type) {
    const auto count = std::ranges::count(pairs, static_cast<CloneType>(type), &ClonePair::type);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kCloneTypeNames[type]));
  }
  std::string text =
      fmt::format("{} file(s) hold {} function(s), of which {} have the minimum size. ",
                  inventory.scanned.size(), inventory.functions.size(), result.compared);
  const std::string_view novel = result.known_pairs ? "new " : "";
  text += pairs.empty() ? fmt::format("No {}clones were found.", novel)
                        : fmt::format("{} {}pair(s) of clones in {} group(s): {}.", pairs.size(),
                                      novel, groups.size(), fmt::join(counts, ", "));
  if (result.known_pairs)
    text += fmt::format(" The baseline knows {} pair(s).", *result.known_pairs);
  const LineCount& lines = result.duplication.total;
  text += fmt::format(" {} of {} line(s) of code are duplicated ({:.1f}%).", lines.duplicated,
                      lines.all, 100 * lines.share());
  if (left_out > 0) {
    text += fmt::format(" {} more pair(s) among many copies are not listed.", left_out);
  }
  if (!inventory.recovered.empty()) {
    text += fmt::format(" {} file(s) were read around syntax errors.", inventory.recovered.size());
  }
  if (!inventory.lost.empty()) {
    text += fmt::format(" {} function(s) could not be read.", inventory.lost.size());
  }
  return text + describe_left_out(inventory.left_out);
}

void print_text(std::ostream& out, const Result& result, size_t top) {
  const auto print_rest = [&](size_t all, size_t shown, std::string_view format) {
    if (all > shown) fmt::print(out, fmt::runtime(format), all - shown);
  };
  const std::vector<CloneGroup>& groups = result.findings.groups;
  for (const CloneGroup& group : groups | std::views::take(top)) {
    out << describe_group(group) << '\n';
    for (const Piece* member : group.members | std::views::take(kMembersShown)) {
      out << "   " << describe_place(result, *member) << '\n';
    }
    print_rest(group.members.size(), kMembersShown, "   and {} more\n");
    out << '\n';
  }
  print_rest(groups.size(), top, "and {} more group(s), which --top shows\n\n");
  const auto print_notices = [&](std::string_view verb, const std::vector<Notice>& notices) {
    for (const Notice& notice : notices | std::views::take(kNoticesShown)) {
      out << verb << ' ' << describe_notice(result, notice) << '\n';
    }
    print_rest(notices.size(), kNoticesShown, "and {} more, which --json lists\n");
  };
  print_notices("passed over", result.inventory.skipped);
  print_notices("lost", result.inventory.lost);
  out << summarize_scan(result) << '\n';
}

void print_json(std::ostream& out, const Result& result) {
  const Inventory& inventory = result.inventory;
  std::string head =
      json_line({{"trees", result.trees},
                 {"files", inventory.scanned.size()},
                 {"functions", inventory.functions.size()},
                 {"compared", result.compared},
                 {"model", result.model.empty() ? Json() : Json(result.model)},
                 {"threshold", result.thresholds ? Json(result.thresholds->near) : Json()},
                 {"weak_threshold", result.thresholds ? Json(result.thresholds->weak) : Json()},
                 {"left_out",
                  {{"ignored_files", inventory.left_out.ignored_files},
                   {"ignored_folders", inventory.left_out.ignored_folders},
                   {"generated_files", inventory.left_out.generated_files},
                   {"marked_lines", inventory.left_out.marked_lines}}},
                 {"work",
                  {{"parsed_files", inventory.parsed_files},
                   {"embedded_functions", result.embedded},
                   {"scored_pairs", result.scored}}},
                 {"warnings", result.warnings},
                 {"lines", result.duplication.total.all},
                 {"duplicated_lines", result.duplication.total.duplicated},
                 {"duplication", result.duplication.total.share()},
                 {"known_pairs", result.known_pairs ? Json(*result.known_pairs) : Json()},
                 {"pairs_left_out", result.findings.pairs_left_out}});
  head.resize(head.rfind('}'));
  out << head;
  print_list(out, "left_out_places", inventory.left_out.places, notice_json);
  print_list(out, "skipped", inventory.skipped, notice_json);
  print_list(out, "recovered", inventory.recovered, notice_json);
  print_list(out, "lost", inventory.lost, notice_json);
  print_list(out, "groups", result.findings.groups, group_json);
  print_list(out, "pairs", result.findings.pairs, pair_json);
  out << "}\n";
}

void print_csv(std::ostream& out, const Result& result) {
  for (const ClonePair& pair : result.findings.pairs) {
    Json cells;
    for (const Piece* side : {pair.a, pair.b}) {
      const std::filesystem::path path = side->file->path;
      cells.push_back(as_path_cell(path.has_parent_path() ? path.parent_path() : "."));
      cells.push_back(as_path_cell(path.filename()));
      cells.push_back(side->stretch.start);
      cells.push_back(side->stretch.end);
    }
    out << csv_line(cells);
  }
}

}  // namespace magnet::scan
