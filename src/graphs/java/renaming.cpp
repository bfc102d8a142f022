#include "graphs/java/renaming.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace magnet::java {
namespace {

bool opens_scope(const SyntaxNode& node) {
  return node.is("block", "constructor_body", "switch_block", "method_declaration",
                 "constructor_declaration", "record_declaration", "lambda_expression",
                 "catch_clause", "for_statement", "enhanced_for_statement",
                 "try_with_resources_statement");
}

struct Name {
  SyntaxNode* node;
  const SyntaxNode* parent;
  const SyntaxNode* grandparent;
  const SyntaxNode* scope;  // in which a declaration here would hold

  bool declares_local() const {
    if (scope->kind == "record_declaration") return false;
    if (parent->kind == "lambda_expression") return node->field == "parameters";
    if (parent->is("inferred_parameters", "type_pattern", "record_pattern_component")) return true;
    if (node->field != "name") return false;
    if (parent->kind == "variable_declarator")
      return grandparent->is("local_variable_declaration", "spread_parameter");
    return parent->is("formal_parameter", "catch_formal_parameter", "resource",
                      "enhanced_for_statement", "instanceof_expression");
  }

  bool can_be_variable() const {
    if (parent->kind == "method_reference") return node == parent + 1;
    if (node->field == "name" &&
        (parent->kind == "method_invocation" || parent->kind.ends_with("_declaration")))
      return false;
    return node->field != "key" && node->field != "field" &&
           !parent->is("labeled_statement", "break_statement", "continue_statement",
                       "scoped_identifier");
  }
};

std::vector<Name> names_in(SyntaxTree& tree) {
  std::vector<Name> names;
  std::vector<const SyntaxNode*> ancestors = {&tree.root(), &tree.root()};
  std::vector<const SyntaxNode*> scopes = {&tree.root()};
  for (SyntaxNode& node : tree.nodes) {
    while (scopes.back()->end() <= &node) scopes.pop_back();
    while (ancestors.back()->end() <= &node) ancestors.pop_back();
    if (node.kind == "identifier")
      names.push_back({&node, ancestors.back(), ancestors.end()[-2], scopes.back()});
    ancestors.push_back(&node);
    if (opens_scope(node)) scopes.push_back(&node);
  }
  return names;
}

}  // namespace

void rename_locals(SyntaxTree& tree) {
  const std::vector<Name> names = names_in(tree);
  std::unordered_set<std::string_view> in_use;
  for (const Name& name : names) in_use.insert(name.node->text);

  struct Local {
    std::string_view name;
    const SyntaxNode* end;
  };
  std::unordered_map<std::string_view, Local> locals;
  size_t number = 0;
  for (const Name& name : names) {
    auto found = locals.find(name.node->text);
    if (name.declares_local()) {
      if (found == locals.end()) {
        std::string& fresh = tree.new_names.emplace_back();
        do {
          fresh = fmt::format("v{}", ++number);
        } while (in_use.contains(fresh));
        found = locals.emplace(name.node->text, Local{fresh, name.node}).first;
      }
      found->second.end = std::max(found->second.end, name.scope->end());
    }
    if (found != locals.end() && name.node < found->second.end && name.can_be_variable())
      name.node->text = found->second.name;
  }
}

}  // namespace magnet::java
