#include "graphs/python/parser.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include "graphs/oversized.h"
#include "graphs/python/logical_lines.h"
#include "graphs/python/optional_marks.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace magnet::python {
namespace {

Role python_role(std::string_view kind) {
  const SyntaxNode node{.kind = kind, .field = {}, .text = {}};
  if (node.is("comment", "line_continuation", "string_start", "string_end")) return Role::comment;
  if (node.is("identifier")) return Role::name;
  if (node.is("integer", "float", "true", "false", "none", "ellipsis", "string_content")) {
    return Role::literal;
  }
  if (node.is("type_conversion", "wildcard_import", "import_prefix", "keyword_separator",
              "positional_separator")) {
    return Role::word;
  }
  if (kind.ends_with("_operator") ||
      node.is("assignment", "augmented_assignment", "named_expression", "conditional_expression",
              "yield", "await", "slice", "list_splat", "dictionary_splat", "list_splat_pattern",
              "dictionary_splat_pattern")) {
    return Role::spelled;
  }
  return Role::structure;
}

bool is_plain_text(const SyntaxNode& node) {
  return node.is("string", "format_specifier") && node.child_of_kind("interpolation") == nullptr &&
         node.child_of_kind("format_expression") == nullptr;
}

bool is_docstring(const SyntaxNode& node) {
  if (!node.is("expression_statement") || node.size == 1) return false;
  const SyntaxNode& value = (&node)[1];
  return value.end() == node.end() && is_plain_text(value);
}

bool ends_line(const SyntaxNode& node) {
  return node.is("decorator") ||
         (node.kind.ends_with("_statement") && node.child_of_kind("block") == nullptr);
}

// Copies the grammar's tree into the shape that parse() promises. The copy points into `text`,
// which differs from what was parsed only where that was blanked.
class Reshaper {
 public:
  Reshaper(const SyntaxTree& parsed, std::string_view text, std::span<const uint32_t> line_starts)
      : parsed_(parsed), text_(text), line_starts_(line_starts) {}

  std::vector<SyntaxNode> reshape() && {
    nodes_.reserve(parsed_.nodes.size() + parsed_.nodes.size() / 4);
    const SyntaxNode* const end = parsed_.root().end();
    for (const SyntaxNode* node = &parsed_.root(); node != end;) {
      close_before(node);
      node = copy(*node);
    }
    close_before(end);
    return std::move(nodes_);
  }

 private:
  struct Open {
    const SyntaxNode* source;
    size_t index;
  };

  size_t offset_of(const SyntaxNode& node) const { return node.text.data() - parsed_.text->data(); }

  // Returns the next node to copy.
  const SyntaxNode* copy(const SyntaxNode& node) {
    const bool is_left_out = is_docstring(node) || node.is(";");
    const bool is_text = is_plain_text(node);
    const bool is_leaf = is_left_out || is_text || (node.size == 1 && !node.is("block", "module"));
    if ((is_leaf && !node.text.empty()) || node.is("string")) {
      code_end_ = std::max(code_end_, offset_of(node) + node.text.size());
    }
    if (is_left_out) return node.end();
    SyntaxNode& added = nodes_.emplace_back(node);
    added.text = text_.substr(offset_of(node), node.text.size());
    added.size = 1;
    if (is_text) added.role = Role::literal;
    if (node.is("async")) added.role = Role::spelling;
    if (node.is("not in", "is not")) added.text = node.kind;
    if (is_leaf) return node.end();
    open_.push_back({&node, nodes_.size() - 1});
    if (node.is("block")) add_layout("<indent>");
    return &node + 1;
  }

  void close_before(const SyntaxNode* next) {
    for (; !open_.empty() && open_.back().source->end() <= next; open_.pop_back()) {
      const auto [source, index] = open_.back();
      if (source->is("block")) add_layout("<dedent>");
      if (ends_line(*source)) add_layout("<newline>");
      SyntaxNode& node = nodes_[index];
      node.size = nodes_.size() - index;
      // The grammar counts the comments after a block as part of it.
      node.text = node.text.substr(0, code_end_ - std::min(code_end_, offset_of(*source)));
    }
  }

  void add_layout(std::string_view kind) {
    const auto line = std::ranges::lower_bound(line_starts_, code_end_) - line_starts_.begin();
    nodes_.push_back({.kind = kind,
                      .field = {},
                      .text = kind,
                      .line = static_cast<uint32_t>(line),
                      .role = Role::layout});
  }

  const SyntaxTree& parsed_;
  std::string_view text_;
  std::span<const uint32_t> line_starts_;
  std::vector<SyntaxNode> nodes_;
  std::vector<Open> open_;
  size_t code_end_ = 0;  // just past the latest token
};

// The nodes are counted once the tree has its final shape.
SyntaxTree parse_text(const SourceText& source) {
  static const Grammar grammar(tree_sitter_python(), python_role);
  return grammar.parse(source, SIZE_MAX);
}

// The grammar stumbles over some valid layouts within brackets, and one open bracket costs it all
// that follows. So this joins continued lines, and then leaves out the statements that never end.
SyntaxTree parse_around_errors(SourceText source) {
  SyntaxTree best = parse_text(source);
  if (best.damage == 0) return best;
  const std::vector<LogicalLine> lines = join_logical_lines(source.text);
  uint32_t first_left_out = 0;
  const auto leave_out = [&](const LogicalLine& line) {
    source.text.replace(line.start, line.end - line.start, line.end - line.start, ' ');
    if (first_left_out > 0) return;
    first_left_out =
        std::ranges::upper_bound(source.line_starts, line.start) - source.line_starts.begin();
  };
  const auto parse_again = [&](size_t damage_to_beat) {
    SyntaxTree tree = parse_text(source);
    if (tree.damage >= damage_to_beat) return false;
    const bool is_mended = tree.damage == 0;
    if (first_left_out > 0) {
      tree.first_error_line =
          is_mended ? first_left_out : std::min(first_left_out, tree.first_error_line);
      ++tree.damage;
    }
    best = std::move(tree);
    return is_mended;
  };
  for (const LogicalLine& line : lines) {
    if (!line.is_whole) leave_out(line);
  }
  if (parse_again(best.damage) || lines.empty() || !lines.back().is_whole) return best;
  leave_out(lines.back());  // in case the source is cut off there
  parse_again(1);
  return best;
}

// Cuts `word` and the blanks after it from the start of `text`, if both are there.
bool take_keyword(std::string_view& text, std::string_view word) {
  const size_t next = std::min(text.find_first_not_of(" \t", word.size()), text.size());
  if (!text.starts_with(word) || next == word.size()) return false;
  text.remove_prefix(next);
  return true;
}

// The statements that begin with `def`, but for which the tree has no function.
std::vector<LostFunction> find_lost_functions(const SyntaxTree& tree,
                                              std::span<const uint32_t> line_starts) {
  std::set<size_t> found;  // the offsets of their names
  for (const SyntaxNode& node : tree.root().subtree()) {
    const SyntaxNode* name = node.is("function_definition") ? node.child("name") : nullptr;
    if (name != nullptr) found.insert(name->text.data() - tree.text->data());
  }
  std::vector<LostFunction> lost;
  std::string text = *tree.text;
  for (const LogicalLine& line : join_logical_lines(text)) {
    std::string_view rest = std::string_view(text).substr(line.start, line.end - line.start);
    take_keyword(rest, "async");
    if (!take_keyword(rest, "def") || found.contains(line.end - rest.size())) continue;
    const auto number = std::ranges::upper_bound(line_starts, line.start) - line_starts.begin();
    lost.push_back(
        {as_token(rest.substr(0, rest.find_first_of("([: \t"))), static_cast<uint32_t>(number)});
  }
  return lost;
}

}  // namespace

SyntaxTree parse(std::string_view bytes, size_t max_nodes) {
  SourceText source = prepare_source(bytes);
  source.text += '\n';
  SyntaxTree tree = parse_around_errors(source);
  auto text = std::make_unique<const std::string>(std::move(source.text));
  tree.nodes = Reshaper(tree, *text, source.line_starts).reshape();
  tree.text = std::move(text);
  blank_optional_marks(tree.nodes);
  if (count_named_nodes(tree.root()) > max_nodes) throw Oversized(max_nodes, "syntax nodes");
  if (tree.damage > 0) tree.lost = find_lost_functions(tree, source.line_starts);
  return tree;
}

}  // namespace magnet::python
