#include "report/scan_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/printable.h"
#include "report/escape.h"
#include "report/scan_page_diff.h"
#include "report/scan_page_head.h"
#include "scan/excerpts.h"
#include "scan/output.h"

namespace magnet::report {
namespace {

using scan::CloneGroup;
using scan::ClonePair;
using scan::Piece;

constexpr size_t kDiffsOfFunctions = 10;
constexpr size_t kDiffsOfWholes = 3;
constexpr size_t kFoldersWanted = 12;

constexpr std::array<std::string_view, kCloneTypeNames.size()> kTypeMeanings = {
    "The same code, apart from layout and comments",
    "The same, with other names or values",
    "Slightly edited: at least 90% is alike",
    "Edited: at least 70% is alike",
    "Half is alike, and the model rates them as clones",
    "Written differently, but the model rates them as clones"};
constexpr std::array<std::string_view, scan::kKindNames.size()> kKindPlurals = {
    "functions", "pasted blocks", "whole classes", "whole files"};

// With the classes around it.
std::string full_name_of(const Piece& piece) {
  if (piece.kind == scan::Kind::file) return describe_name(piece);
  const scan::Outline& outline = *piece.outline;
  // A class, and a block among its members, have its name already.
  const bool is_in_function = piece.kind == scan::Kind::function ||
                              piece.name.data() != outline.scope_names[piece.scope].data();
  std::string name(is_in_function ? piece.name : "");
  for (uint32_t scope = piece.scope; scope != 0; scope = outline.scopes[scope].parent) {
    name.insert(0, outline.scope_names[scope] + (name.empty() ? "" : "."));
  }
  Piece named = piece;
  named.name = name;
  return describe_name(named);
}

std::set<CloneType> types_in(const CloneGroup& group) {
  std::set<CloneType> types;
  for (const ClonePair& link : group.links) types.insert(link.type);
  return types;
}

// The rows of the overview: the folders that hold findings, cut to the greatest depth at which they
// are few.
class FolderRows {
 public:
  struct Row {
    size_t number = 0;
    std::array<size_t, kCloneTypeNames.size()> groups = {};
    scan::LineCount lines;
  };

  explicit FolderRows(const scan::Result& result) : result_(result) {
    std::set<const scan::SourceFile*> files;
    for (const CloneGroup& group : result.findings.groups) {
      for (const Piece* member : group.members) files.insert(member->file);
    }
    size_t deepest = 0;
    for (const scan::SourceFile* file : files) {
      deepest = std::max<size_t>(deepest, std::ranges::count(file->path, '/'));
    }
    const auto count_at = [&](size_t depth) {
      std::set<std::string> names;
      for (const scan::SourceFile* file : files) names.insert(folder_of(*file, depth));
      return names.size();
    };
    while (depth_ < deepest && (count_at(depth_) <= 2 || count_at(depth_ + 1) <= kFoldersWanted))
      ++depth_;

    for (const scan::SourceFile* file : files) rows_[folder_of(*file, depth_)];
    for (size_t number = 0; auto& entry : rows_) entry.second.number = number++;
    for (const auto& [file, lines] : result.duplication.by_file) {
      const auto row = rows_.find(folder_of(*file, depth_));
      if (row != rows_.end()) row->second.lines += lines;
    }
    for (const CloneGroup& group : result.findings.groups) {
      for (const std::string& folder : folders_of(group)) {
        for (const CloneType type : types_in(group)) ++rows_[folder].groups[fmt::underlying(type)];
      }
    }
  }

  const std::map<std::string, Row>& rows() const { return rows_; }

  std::set<std::string> folders_of(const CloneGroup& group) const {
    std::set<std::string> folders;
    for (const Piece* member : group.members) folders.insert(folder_of(*member->file, depth_));
    return folders;
  }

 private:
  std::string folder_of(const scan::SourceFile& file, size_t depth) const {
    size_t end = 0;
    for (; depth > 0 && file.path.find('/', end) != std::string::npos; --depth) {
      end = file.path.find('/', end) + 1;
    }
    const std::string folder = file.path.substr(0, end);
    if (result_.trees.size() > 1) return result_.trees[file.tree] / folder;
    return folder.empty() ? "./" : folder;
  }

  const scan::Result& result_;
  size_t depth_ = 0;
  std::map<std::string, Row> rows_;
};

class TriagePage {
 public:
  explicit TriagePage(const scan::Result& result)
      : result_(result), folders_(result), excerpts_(result) {
    for (const CloneGroup& group : result.findings.groups) {
      for (const CloneType type : types_in(group)) ++types_[type];
      ++kinds_[group.members[0]->kind];
    }
  }

  std::string html(size_t top) && {
    body_ += fmt::format("<p>{}</p>\n", escaped(summarize_scan(result_)));
    for (const std::string& warning : result_.warnings) {
      body_ += fmt::format("<p class=\"quiet\">Warning: {}.</p>\n", escaped(printable(warning)));
    }
    const std::vector<CloneGroup>& groups = result_.findings.groups;
    if (!groups.empty()) {
      body_ += "<div class=\"overview\">";
      add_folders();
      add_legend();
      body_ += "</div>\n<main>";
      for (const CloneGroup& group : groups | std::views::take(top)) add_group(group);
      body_ += fmt::format(
          "<p id=\"shown\"> of the {} group(s) on this page pass the filters.{}</p></main>\n",
          std::min(top, groups.size()),
          groups.size() > top
              ? fmt::format(" The scan found {}, and --top shows more.", groups.size())
              : "");
    }
    add_notices("left out", result_.inventory.left_out.places);
    add_notices("passed over", result_.inventory.skipped);
    add_notices("lost", result_.inventory.lost);
    const auto tree = [&](size_t at) { return printable(result_.trees[at].string()); };
    const std::string title = result_.trees.size() == 1
                                  ? "Clones in " + tree(0)
                                  : fmt::format("Clones between {} and {}", tree(0), tree(1));
    return fmt::format(
        "{0}{1}</style>\n<title>{2}</title></head>\n<body><h1>{2}</h1>\n{3}</body></html>\n",
        kScanPageHead, filters_, escaped(title), body_);
  }

 private:
  void add_folders() {
    body_ +=
        R"(<table id="folders"><caption>Groups by folder and type</caption><tr><th><label><input type="radio" name="folder" id="all-folders" checked> All folders</label></th>)";
    for (const auto& entry : types_)
      body_ += fmt::format("<th class=\"count\">{}</th>", name_of(entry.first));
    body_ += "<th class=\"count\">Duplicated lines</th></tr>\n";
    for (const auto& [name, row] : folders_.rows()) {
      body_ += fmt::format(
          R"(<tr><th><label><input type="radio" name="folder" id="f{}"> {}</label></th>)",
          row.number, escaped(printable(name)));
      for (const auto& entry : types_) {
        body_ +=
            fmt::format("<td class=\"count\">{}</td>", row.groups[fmt::underlying(entry.first)]);
      }
      body_ +=
          fmt::format("<td class=\"count\">{:.1f}% <meter value=\"{:.3f}\"></meter></td></tr>\n",
                      100 * row.lines.share(), row.lines.share());
      filters_ +=
          fmt::format("body:has(#f{0}:checked) .group:not(.f{0}) {{ display: none !important; }}\n",
                      row.number);
    }
    body_ += "</table>\n";
  }

  void add_legend() {
    body_ += "<div><table id=\"types\"><caption>Types to show</caption>\n";
    for (const auto& [type, count] : types_) {
      body_ += fmt::format(
          R"(<tr><th><label><input type="checkbox" id="{0}" checked> <span class="type">{0}</span></label></th><td>{1}</td><td class="count">{2} group(s)</td></tr>)",
          name_of(type), kTypeMeanings.at(fmt::underlying(type)), count);
      filters_ +=
          fmt::format("body:has(#{0}:checked) .group.{0} {{ display: block; }}\n", name_of(type));
    }
    body_ += "</table>\n<p id=\"kinds\">";
    for (const auto& [kind, count] : kinds_) {
      const std::string_view name = scan::kKindNames.at(fmt::underlying(kind));
      body_ += fmt::format(R"(<label><input type="checkbox" id="{}" checked> {} ({})</label> )",
                           name, kKindPlurals.at(fmt::underlying(kind)), count);
      filters_ += fmt::format(
          "body:has(#{0}:not(:checked)) .group.{0} {{ display: none !important; }}\n", name);
    }
    body_ +=
        "</p><p class=\"quiet\">Click a member of a group to see its code. <mark>Marks</mark> show "
        "what differs.</p></div>\n";
  }

  void add_group(const CloneGroup& group) {
    std::string classes(group.members[0]->kind_name());
    for (const CloneType type : types_in(group)) classes += fmt::format(" {}", name_of(type));
    for (const std::string& folder : folders_.folders_of(group)) {
      classes += fmt::format(" f{}", folders_.rows().at(folder).number);
    }
    body_ += fmt::format(
        "<section class=\"group {}\" id=\"group-{}\"><h2>{}</h2><ol class=\"members\">\n", classes,
        group.links[0].group + 1, escaped(describe_group(group)));
    // The links are a tree, so each member but the first has one to an earlier member.
    std::unordered_map<const Piece*, std::vector<const ClonePair*>> links_of;
    for (const ClonePair& link : group.links) {
      for (const Piece* side : {link.a, link.b}) links_of[side].push_back(&link);
    }
    std::vector<const Piece*> listed = {group.members[0]};
    std::set<const Piece*> seen = {listed[0]};
    body_ += fmt::format("<li>{}</li>\n", member_html(*listed[0]));
    for (size_t at = 0; at < listed.size(); ++at) {
      for (const ClonePair* link : links_of[listed[at]]) {
        const Piece* other = link->a == listed[at] ? link->b : link->a;
        if (!seen.insert(other).second) continue;
        listed.push_back(other);
        add_member(*other, listed.size(), *listed[at], at + 1, *link);
      }
    }
    body_ += "</ol></section>\n";
  }

  std::string member_html(const Piece& piece) const {
    return fmt::format("<b>{}</b> <span class=\"place\">{}:{}-{}</span>",
                       escaped(full_name_of(piece)), escaped(shown_path(result_, *piece.file)),
                       piece.stretch.start, piece.stretch.end);
  }

  void add_member(const Piece& own, size_t number, const Piece& earlier, size_t earlier_number,
                  const ClonePair& link) {
    const std::string line = fmt::format(
        R"({} <span class="type" title="{}">{}</span> <span class="quiet">of no. {}{}</span>)",
        member_html(own), kTypeMeanings.at(fmt::underlying(link.type)), name_of(link.type),
        earlier_number, link.type > CloneType::t2 ? fmt::format(", score {:.2f}", link.score) : "");
    const bool is_whole = own.kind >= scan::Kind::class_;
    if (number - 1 > (is_whole ? kDiffsOfWholes : kDiffsOfFunctions)) {
      body_ += fmt::format("<li>{}</li>\n", line);
      return;
    }
    const auto side = [&](const Piece& piece, size_t its_number) {
      return DiffSide{fmt::format("No. {}", its_number), piece.stretch.start,
                      excerpts_.lines_of(piece)};
    };
    body_ += fmt::format("<li><details{}><summary>{}</summary>{}</details></li>\n",
                         number == 2 && !is_whole ? " open" : "", line,
                         diff_html(side(earlier, earlier_number), side(own, number), is_whole));
  }

  void add_notices(std::string_view what, const std::vector<scan::Notice>& notices) {
    if (notices.empty()) return;
    body_ += fmt::format("<details><summary>{} {}</summary><ul>\n", notices.size(), what);
    for (const scan::Notice& notice : notices) {
      body_ += fmt::format("<li>{}</li>\n", escaped(describe_notice(result_, notice)));
    }
    body_ += "</ul></details>\n";
  }

  const scan::Result& result_;
  FolderRows folders_;
  scan::Excerpts excerpts_;
  std::map<CloneType, size_t> types_;  // these two count groups
  std::map<scan::Kind, size_t> kinds_;
  std::string filters_, body_;
};

}  // namespace

std::string scan_page(const scan::Result& result, size_t top) {
  return TriagePage(result).html(top);
}

}  // namespace magnet::report
