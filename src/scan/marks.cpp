#include "scan/marks.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "graphs/syntax_tree.h"

namespace magnet::scan {
namespace {

struct Marker {
  std::string_view text;
  bool starts;
};

constexpr std::array<Marker, 6> kCommentMarkers = {{{"magnet-off", true},
                                                    {"magnet-on", false},
                                                    {"CPD-OFF", true},
                                                    {"CPD-ON", false},
                                                    {"jscpd:ignore-start", true},
                                                    {"jscpd:ignore-end", false}}};

// Beyond any text for a token that the parser made up.
size_t offset_in(std::string_view text, const SyntaxNode& node) {
  return reinterpret_cast<uintptr_t>(node.text.data()) - reinterpret_cast<uintptr_t>(text.data());
}

bool has_kind(const SyntaxNode& node, const NodeKinds::Kinds& kinds) {
  return std::ranges::find(kinds, node.kind) != kinds.end();
}

bool says_generated(std::string_view head) {
  constexpr size_t kNear = 120;
  constexpr size_t kAbsent = std::string_view::npos;
  if (head.find("DO NOT EDIT") != kAbsent) return true;
  // Eclipse's modelling tools add NOT to what a person has taken over.
  if (head.find("@generated") != kAbsent && head.find("@generated NOT") == kAbsent) return true;
  std::string lower(head);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  return std::ranges::any_of(std::array{"do not edit", "do not modify"}, [&](const char* plea) {
    const size_t at = lower.find(plea);
    return at != kAbsent &&
           lower.substr(at - std::min(at, kNear), 2 * kNear).find("generated") != kAbsent;
  });
}

// Up to the first code that is no import.
std::string_view head_of(const SyntaxTree& tree, const NodeKinds& kinds) {
  const std::string_view text = *tree.text;
  for (const SyntaxNode* child : tree.root().named_children()) {
    if (!has_kind(*child, kinds.imports)) return text.substr(0, offset_in(text, *child));
  }
  return text;
}

// The line of each, and whether it starts a range.
using Switches = std::vector<std::pair<uint32_t, bool>>;

// The tree has no comments, so a marker counts where no token covers it.
Switches comment_switches(const SyntaxTree& tree) {
  const std::string_view text = *tree.text;
  std::map<size_t, bool> found;
  for (const auto& [marker, starts] : kCommentMarkers) {
    for (size_t at = text.find(marker); at < text.size(); at = text.find(marker, at + 1)) {
      const size_t end = at + marker.size();
      if (end == text.size() || std::isalpha(static_cast<unsigned char>(text[end])) == 0) {
        found[at] = starts;
      }
    }
  }
  for (const SyntaxNode& node : tree.root().subtree()) {
    const size_t start = offset_in(text, node);
    if (found.empty() || node.size > 1 || start >= text.size()) continue;
    found.erase(found.lower_bound(start), found.lower_bound(start + node.text.size()));
  }
  Switches switches;
  uint32_t line = 1;
  size_t counted = 0;
  for (const auto& [at, starts] : found) {
    line += std::ranges::count(text.substr(counted, at - counted), '\n');
    counted = at;
    switches.emplace_back(line, starts);
  }
  return switches;
}

void read_annotations(const SyntaxTree& tree, const NodeKinds& kinds, Marks& marks,
                      Switches& switches) {
  std::vector<const SyntaxNode*> ancestors;
  for (const SyntaxNode& node : tree.root().subtree()) {
    if (node.size == 1) continue;
    while (!ancestors.empty() && ancestors.back()->end() <= &node) ancestors.pop_back();
    ancestors.push_back(&node);
    if (ancestors.size() < 4 || !has_kind(node, kinds.annotations)) continue;
    const SyntaxNode& annotated = *ancestors[ancestors.size() - 3];
    std::string_view name = text_of(node.child("name"));
    name.remove_prefix(name.rfind('.') + 1);
    const auto holds = [&](std::string_view word) {
      return name == "SuppressWarnings" && node.text.find(word) != std::string_view::npos;
    };
    if (name == "Generated" && ancestors.size() == 4 && has_kind(annotated, kinds.classes)) {
      marks.is_generated = true;
    } else if (name == "Generated") {
      marks.ignored.push_back({annotated.line, (annotated.end() - 1)->line});
    } else if (holds("\"CPD-START\"")) {
      switches.emplace_back(annotated.line, true);
    } else if (holds("\"CPD-END\"")) {
      switches.emplace_back(annotated.line - 1, false);
    }
  }
}

}  // namespace

bool Marks::touch(uint32_t start, uint32_t end) const {
  const auto next = std::ranges::lower_bound(ignored, start, {}, &LineRange::end);
  return next != ignored.end() && next->start <= end;
}

Marks find_marks(const SyntaxTree& tree, const NodeKinds& kinds) {
  Marks marks{says_generated(head_of(tree, kinds))};
  Switches switches = comment_switches(tree);
  read_annotations(tree, kinds, marks, switches);
  std::ranges::stable_sort(switches, {}, &Switches::value_type::first);
  switches.emplace_back(tree.nodes.back().line, false);
  uint32_t open = 0;
  for (const auto& [line, starts] : switches) {
    if (starts && open == 0) open = line;
    if (starts || open == 0) continue;
    marks.ignored.push_back({open, std::max(open, line)});
    open = 0;
  }

  std::ranges::sort(marks.ignored, {}, &LineRange::start);
  std::vector<LineRange> apart;
  for (const LineRange& range : marks.ignored) {
    if (apart.empty() || apart.back().end < range.start) apart.push_back(range);
    apart.back().end = std::max(apart.back().end, range.end);
  }
  marks.ignored = std::move(apart);
  return marks;
}

}  // namespace magnet::scan
