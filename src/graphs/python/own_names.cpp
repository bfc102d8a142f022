#include "graphs/python/own_names.h"

#include <algorithm>

#include "graphs/python/bindings.h"

namespace magnet::python {
namespace {

bool has_constructor(const SyntaxNode& class_definition) {
  const SyntaxNode* body = class_definition.child("body");
  return body != nullptr && std::ranges::any_of(body->named_children(), [](const SyntaxNode* part) {
           return part->is("function_definition") && text_of(part->child("name")) == "__init__";
         });
}

void add_signature(const SyntaxNode& definition, OwnNames& own) {
  const std::string_view name = text_of(definition.child("name"));
  if (!name.starts_with("__") || !name.ends_with("__")) own.functions.push_back(name);
  for (const SyntaxNode* parameter : parameter_names(definition.child("parameters"))) {
    if (parameter->text != "self" && parameter->text != "cls") {
      own.parameters.push_back(parameter->text);
    }
  }
}

// The keywords of a call are parameters only if it calls one of `functions`.
void mark_foreign_keywords(const SyntaxNode& call,
                           const std::unordered_set<std::string_view>& functions, OwnNames& own) {
  const SyntaxNode *callee = call.child("function"), *arguments = call.child("arguments");
  if (callee == nullptr || arguments == nullptr) return;
  if (functions.contains(text_of(callee->is("attribute") ? callee->child("attribute") : callee))) {
    return;
  }
  for (const SyntaxNode* argument : arguments->named_children()) {
    if (argument->is("keyword_argument")) {
      own.meanings[argument->child("name")] = OwnNames::Meaning::foreign;
    }
  }
}

}  // namespace

OwnNames find_own_names(const SyntaxNode& root) {
  using enum OwnNames::Meaning;
  OwnNames own;
  std::unordered_set<std::string_view> imported;
  for (const SyntaxNode& node : root.subtree()) {
    if (node.is("function_definition")) {
      add_signature(node, own);
    } else if (node.is("class_definition") && has_constructor(node)) {
      own.functions.push_back(text_of(node.child("name")));
    } else if (is_import(node)) {
      for (const SyntaxNode* name : imported_names(node)) imported.insert(name->text);
      for (const SyntaxNode& part : node.subtree()) own.meanings[&part] = foreign;
    } else if (node.is("assignment")) {
      for (const SyntaxNode* target : targets_of(node.child("left"))) {
        if (target->is("attribute") && text_of(target->child("object")) == "self") {
          own.fields.insert(text_of(target->child("attribute")));
        }
      }
    }
  }
  const std::unordered_set<std::string_view> functions(own.functions.begin(), own.functions.end());
  for (const SyntaxNode& node : root.subtree()) {
    if (node.is("call")) mark_foreign_keywords(node, functions, own);
    if (!node.is("attribute")) continue;
    const SyntaxNode* object = node.child("object");
    const bool is_imported =
        object != nullptr && object->role == Role::name && imported.contains(object->text);
    own.meanings[node.child("attribute")] = is_imported ? foreign : function_or_field;
  }
  return own;
}

}  // namespace magnet::python
