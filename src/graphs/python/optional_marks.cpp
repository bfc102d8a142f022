#include "graphs/python/optional_marks.h"

#include <vector>

namespace magnet::python {
namespace {

// No operator of the node itself could take a part of its children.
bool holds_whole_expressions(const SyntaxNode& node) {
  return node.kind.ends_with("_statement") ||
         node.is("assignment", "augmented_assignment", "elif_clause", "for_in_clause", "yield");
}

bool holds_whole_values(const SyntaxNode& node) {
  return node.is("parenthesized_expression", "argument_list", "keyword_argument", "pair", "list",
                 "set", "tuple", "default_parameter", "typed_default_parameter", "type",
                 "with_item", "if_clause");
}

bool has_optional_brackets(const SyntaxNode& node, const SyntaxNode& parent) {
  if (node.is("with_clause", "import_from_statement")) return true;
  if (node.is("parenthesized_expression"))
    return holds_whole_expressions(parent) || holds_whole_values(parent);
  // Those of a tuple are needed if it is empty, and where the statement has commas of its own.
  return node.is("tuple", "tuple_pattern") && node.first_named_child() != nullptr &&
         holds_whole_expressions(parent) &&
         !parent.is("assert_statement", "print_statement", "raise_statement");
}

bool is_closing(const SyntaxNode& node) {
  return node.is(")", "]", "}");
}

void blank_marks_of(SyntaxNode& node, bool has_optional_pair) {
  SyntaxNode* trailing = nullptr;
  size_t commas = 0;
  for (SyntaxNode* child = &node + 1; child != node.end(); child += child->size) {
    if (has_optional_pair && child->is("(", ")")) child->text = {};
    if (child->is(",")) {
      ++commas;
      trailing = child;
    } else if (!is_closing(*child) && child->role != Role::layout) {
      trailing = nullptr;
    }
  }
  const bool makes_tuple =
      commas == 1 && node.is("tuple", "tuple_pattern", "expression_list", "pattern_list",
                             "expression_statement", "subscript");
  if (trailing != nullptr && trailing->role == Role::punctuation && !makes_tuple)
    trailing->text = {};
}

}  // namespace

void blank_optional_marks(std::span<SyntaxNode> nodes) {
  std::vector<const SyntaxNode*> ancestors;
  for (SyntaxNode& node : nodes) {
    if (node.size == 1) continue;
    while (!ancestors.empty() && ancestors.back()->end() <= &node) ancestors.pop_back();
    blank_marks_of(node, !ancestors.empty() && has_optional_brackets(node, *ancestors.back()));
    ancestors.push_back(&node);
  }
}

}  // namespace magnet::python
