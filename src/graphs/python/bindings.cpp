#include "graphs/python/bindings.h"

#include <algorithm>

namespace magnet::python {
namespace {

// What a node that lies directly in a scope binds there.
void add_bindings(const SyntaxNode& node, std::vector<Binding>& bindings) {
  using enum Binding::Kind;
  const auto add = [&](const Nodes& names, Binding::Kind kind) {
    for (const SyntaxNode* name : names) {
      if (name->role == Role::name) bindings.push_back({name->text, kind});
    }
  };
  if (node.is("assignment", "augmented_assignment", "for_statement")) {
    add(targets_of(node.child("left")), data);
  } else if (node.is("named_expression")) {
    add(targets_of(node.child("name")), data);
  } else if (node.is("as_pattern", "except_clause")) {
    add(targets_of(node.child("alias")), data);
  } else if (node.is("case_clause")) {
    add(pattern_names(node).captured, data);
  } else if (node.is("function_definition", "class_definition")) {
    add(targets_of(node.child("name")), definition);
  } else if (is_import(node)) {
    add(imported_names(node), definition);
  } else if (node.is("global_statement", "nonlocal_statement")) {
    add(node.named_children(), node.is("global_statement") ? global : nonlocal);
  }
}

}  // namespace

bool is_comprehension(const SyntaxNode& node) {
  return node.kind.ends_with("_comprehension") || node.is("generator_expression");
}

bool is_import(const SyntaxNode& node) {
  return node.is("import_statement", "import_from_statement", "future_import_statement");
}

Nodes targets_of(const SyntaxNode* left) {
  Nodes targets;
  for (const SyntaxNode* node = left; left != nullptr && node != left->end();) {
    const bool is_target = node->is("identifier", "attribute", "subscript");
    if (is_target) targets.push_back(node);
    node = is_target ? node->end() : node + 1;
  }
  return targets;
}

Nodes parameter_names(const SyntaxNode* parameters) {
  Nodes names;
  for (const SyntaxNode* node = parameters; parameters != nullptr && node != parameters->end();) {
    const bool is_part = node->field != "type" && node->field != "value";
    if (is_part && node->role == Role::name) names.push_back(node);
    node = is_part ? node + 1 : node->end();
  }
  return names;
}

Nodes imported_names(const SyntaxNode& statement) {
  Nodes names;
  for (const SyntaxNode* part : statement.named_children()) {
    if (part->field != "name") continue;
    const SyntaxNode* name =
        part->is("aliased_import") ? part->child("alias") : part->first_named_child();
    if (name != nullptr) names.push_back(name);
  }
  return names;
}

PatternNames pattern_names(const SyntaxNode& clause) {
  PatternNames names;
  for (const SyntaxNode* pattern : clause.named_children()) {
    if (!pattern->is("case_pattern")) continue;
    for (const SyntaxNode& node : pattern->subtree()) {
      const SyntaxNode* name = node.child_of_kind("identifier");
      if (name == nullptr || name->text == "_") continue;
      if (node.is("splat_pattern", "as_pattern")) names.captured.push_back(name);
      if (!node.is("dotted_name")) continue;
      const bool is_value = node.size > 2 || (&node - 1)->is("class_pattern");
      (is_value ? names.read : names.captured).push_back(name);
    }
  }
  return names;
}

std::vector<Binding> bindings_of(const SyntaxNode& scope) {
  std::vector<Binding> bindings;
  Nodes own = parameter_names(scope.child("parameters"));
  const SyntaxNode* body = scope.is("module", "ERROR") ? &scope : scope.child("body");
  if (is_comprehension(scope)) {
    for (const SyntaxNode* clause : scope.named_children()) {
      if (!clause->is("for_in_clause")) continue;
      for (const SyntaxNode* target : targets_of(clause->child("left"))) own.push_back(target);
    }
    body = nullptr;  // what := binds there belongs to the scope around
  }
  for (const SyntaxNode* name : own) bindings.push_back({name->text, Binding::Kind::data});
  for (const SyntaxNode* node = body; body != nullptr && node != body->end();) {
    if (node->size > 1) add_bindings(*node, bindings);
    node = node->is("function_definition", "class_definition", "lambda") ? node->end() : node + 1;
  }
  std::ranges::stable_partition(
      bindings, [](const Binding& binding) { return binding.kind >= Binding::Kind::global; });
  return bindings;
}

}  // namespace magnet::python
