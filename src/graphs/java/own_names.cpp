#include "graphs/java/own_names.h"

#include <cctype>

namespace magnet::java {
namespace {

void add_signature(const SyntaxNode& method, OwnNames& own) {
  own.functions.push_back(text_of(method.child("name")));
  const SyntaxNode* list = method.child("parameters");
  if (list == nullptr) return;
  for (const SyntaxNode* parameter : list->named_children()) {
    const SyntaxNode* spread = parameter->child_of_kind("variable_declarator");
    own.parameters.push_back(text_of((spread != nullptr ? spread : parameter)->child("name")));
  }
}

}  // namespace

OwnNames find_own_names(const SyntaxNode& root) {
  using enum OwnNames::Meaning;
  OwnNames own;
  std::unordered_set<std::string_view> declared;
  for (const SyntaxNode& node : root.subtree()) {
    if (node.kind.ends_with("_declaration") || node.is("variable_declarator", "formal_parameter")) {
      declared.insert(text_of(node.child("name")));
    }
    if (node.is("method_declaration", "constructor_declaration")) add_signature(node, own);
    if (!node.is("field_declaration")) continue;
    for (const SyntaxNode* part : node.named_children()) {
      if (part->is("variable_declarator")) own.fields.insert(text_of(part->child("name")));
    }
  }
  // As `Math` and `System.out` do.
  const auto starts_with_foreign_class = [&](const SyntaxNode* receiver) {
    if (receiver != nullptr && receiver->is("field_access")) receiver = receiver->child("object");
    return receiver != nullptr && receiver->role == Role::name && !receiver->text.empty() &&
           std::isupper(static_cast<unsigned char>(receiver->text.front())) != 0 &&
           !declared.contains(receiver->text);
  };
  for (const SyntaxNode& node : root.subtree()) {
    if (node.is("method_invocation")) {
      own.meanings[node.child("name")] =
          starts_with_foreign_class(node.child("object")) ? foreign : function;
    } else if (node.is("method_reference")) {
      own.meanings[node.end() - 1] = starts_with_foreign_class(&node + 1) ? foreign : function;
    } else if (node.is("field_access")) {
      own.meanings[node.child("field")] = starts_with_foreign_class(&node) ? foreign : field;
    } else if (node.is("import_declaration", "package_declaration")) {
      for (const SyntaxNode& part : node.subtree()) own.meanings[&part] = foreign;
    }
  }
  return own;
}

}  // namespace magnet::java
