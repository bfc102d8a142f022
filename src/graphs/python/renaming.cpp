#include "graphs/python/renaming.h"

#include <fmt/format.h>

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "graphs/oversized.h"
#include "graphs/python/bindings.h"

namespace magnet::python {
namespace {

struct OpenScope {
  explicit OpenScope(const SyntaxNode& scope) : node(&scope) {
    for (const auto& [name, kind] : bindings_of(scope)) kinds.try_emplace(name, kind);
  }

  const SyntaxNode* node;
  std::unordered_map<std::string_view, Binding::Kind> kinds;
};

bool names_variable(std::string_view name, const std::vector<OpenScope>& scopes) {
  for (const OpenScope& scope : scopes | std::views::reverse) {
    const bool is_class = scope.node->is("class_definition");
    const auto found = scope.kinds.find(name);
    if (found == scope.kinds.end() || (is_class && &scope != &scopes.back())) continue;
    if (found->second == Binding::Kind::definition || is_class) return false;
    return name != "self" && name != "cls";
  }
  return false;
}

std::vector<SyntaxNode*> variables_in(SyntaxTree& tree) {
  std::vector<SyntaxNode*> variables;
  std::vector<OpenScope> scopes = {OpenScope(tree.root())};
  Nodes ancestors = {&tree.root()};
  for (SyntaxNode& node : std::span(tree.nodes).subspan(1)) {
    while (scopes.back().node->end() <= &node) scopes.pop_back();
    while (ancestors.back()->end() <= &node) ancestors.pop_back();
    const SyntaxNode& parent = *ancestors.back();
    const bool is_label =
        node.field == "attribute" ||
        (node.field == "name" &&
         parent.is("keyword_argument", "function_definition", "class_definition")) ||
        (&node == &parent + 1 && parent.is("keyword_pattern")) ||
        (parent.is("dotted_name") && (&node != &parent + 1 || !parent.field.empty()));
    if (node.role == Role::name && !is_label && names_variable(node.text, scopes)) {
      variables.push_back(&node);
    }
    ancestors.push_back(&node);
    if (node.is("function_definition", "class_definition", "lambda") || is_comprehension(node)) {
      if (scopes.size() > kMaxNesting) throw Oversized(kMaxNesting, "levels of nesting");
      scopes.emplace_back(node);
    }
  }
  return variables;
}

}  // namespace

void rename_locals(SyntaxTree& tree) {
  std::unordered_set<std::string_view> in_use;
  for (const SyntaxNode& node : tree.nodes) {
    if (node.role == Role::name) in_use.insert(node.text);
  }
  std::unordered_map<std::string_view, std::string_view> new_names;
  size_t number = 0;
  for (SyntaxNode* variable : variables_in(tree)) {
    std::string_view& name = new_names[variable->text];
    while (name.empty() || in_use.contains(name)) {
      name = tree.new_names.emplace_back(fmt::format("v{}", ++number));
    }
    variable->text = name;
  }
}

}  // namespace magnet::python
