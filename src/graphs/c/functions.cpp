#include "graphs/c/functions.h"

#include <algorithm>

#include "graphs/c/expressions.h"

namespace magnet::c {

const SyntaxNode* body_of(const SyntaxNode& definition) {
  if (!definition.is("function_definition")) return nullptr;
  const SyntaxNode* body = definition.child("body");
  return body != nullptr ? body : definition.child_of_kind("try_statement");
}

std::string name_of_function(const SyntaxNode& definition) {
  const SyntaxNode* name = Declarator(definition.child("declarator")).name;
  if (name == nullptr) return "<unnamed>";
  const SyntaxNode *own = name, *end = name->end();
  while (own->is("qualified_identifier") && own->child("name") != nullptr) own = own->child("name");
  // The grammar takes the brackets of `operator int()` for a part of the name.
  for (const SyntaxNode& part : own->subtree()) {
    if (own->is("operator_cast") && part.is("parameter_list")) end = &part;
  }
  const auto spell = [&](const SyntaxNode* first) {
    std::string text;
    const char* last_end = nullptr;
    for (const SyntaxNode* part = first; part < end; ++part) {
      if (part->size > 1 || part->text.empty()) continue;
      const bool is_apart = last_end != nullptr && part->text.data() != last_end;
      if (is_apart && !text.ends_with("::") && part->text != "::") text += ' ';
      text += part->text;
      last_end = part->text.data() + part->text.size();
    }
    std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\t'; }, ' ');
    return text;
  };
  // Where it is too long, the scopes go first.
  const std::string whole = spell(name);
  return as_token(whole) == whole ? whole : as_token(spell(own));
}

std::vector<FunctionSyntax> find_functions(const SyntaxTree& tree) {
  std::vector<FunctionSyntax> functions;
  for (const SyntaxNode& node : tree.root().subtree()) {
    if (body_of(node) != nullptr) functions.push_back({name_of_function(node), &node});
  }
  return functions;
}

}  // namespace magnet::c
