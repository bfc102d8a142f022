#include "graphs/c/own_names.h"

#include "graphs/c/expressions.h"
#include "graphs/c/functions.h"

namespace magnet::c {
namespace {

// The `f` of `a::b::f<T>`. Takes null too.
const SyntaxNode* last_part_of(const SyntaxNode* name) {
  while (name != nullptr && name->child("name") != nullptr) name = name->child("name");
  return name;
}

void add_signature(const SyntaxNode& definition, OwnNames& own) {
  const Declarator declarator(definition.child("declarator"));
  const SyntaxNode* name = last_part_of(declarator.name);
  if (name != nullptr && name->role == Role::name) own.functions.push_back(name->text);
  if (declarator.parameters == nullptr) return;
  for (const SyntaxNode* parameter : declarator.parameters->named_children()) {
    // K&R's list has bare names.
    const bool is_bare = parameter->is("identifier");
    own.parameters.push_back(
        text_of(is_bare ? parameter : Declarator(parameter->child("declarator")).name));
  }
}

}  // namespace

OwnNames find_own_names(const SyntaxNode& root) {
  using enum OwnNames::Meaning;
  OwnNames own;
  for (const SyntaxNode& node : root.subtree()) {
    if (body_of(node) != nullptr) {
      add_signature(node, own);
    } else if (node.is("field_declaration")) {
      for (const SyntaxNode* part : node.named_children()) {
        if (part->field == "declarator") own.fields.insert(text_of(Declarator(part).name));
      }
    } else if (node.is("call_expression")) {
      const SyntaxNode* callee = node.child("function");
      if (callee != nullptr && callee->is("field_expression")) {
        own.meanings[last_part_of(callee->child("field"))] = function;
      }
    } else if (node.is("field_expression")) {
      own.meanings.try_emplace(last_part_of(node.child("field")), field);
    } else if (node.is("field_designator")) {
      own.meanings[node.first_named_child()] = field;
    } else if (node.is("qualified_identifier") && text_of(node.child("scope")) == "std") {
      own.meanings[last_part_of(&node)] = foreign;
    }
  }
  return own;
}

}  // namespace magnet::c
