#include "graphs/c/functions.h"

#include <algorithm>

#include "graphs/c/expressions.h"

namespace magnet::c {
namespace {

bool is_definition(const SyntaxNode& node) {
  if (!node.is("function_definition")) return false;
  const SyntaxNode* declarator = node.child("declarator");
  const SyntaxNode* body = node.child("body");
  if (body == nullptr) body = node.child_of_kind("try_statement");
  if (declarator == nullptr || body == nullptr) return false;
  // Beside an unknown macro, a class or a namespace parses as a function.
  return std::ranges::count(declarator->subtree(), "parameter_list", &SyntaxNode::kind) > 0 &&
         std::ranges::count(&node, body, "namespace", &SyntaxNode::text) == 0;
}

std::string name_of_definition(const SyntaxNode& node) {
  const SyntaxNode* name = Declarator(node.child("declarator")).name;
  if (name == nullptr) return "<unnamed>";
  // After an unknown macro, the result's type parses as a qualifier that lacks its `::`.
  const bool is_whole = name->text.find('\n') == std::string_view::npos &&
                        std::ranges::none_of(name->subtree(), [](const SyntaxNode& part) {
                          return part.text.empty() || part.is("ERROR");
                        });
  return as_token(is_whole ? name->text : unqualified_name(name));
}

}  // namespace

std::vector<FunctionSyntax> find_functions(const SyntaxTree& tree) {
  std::vector<FunctionSyntax> functions;
  for (const SyntaxNode& node : tree.root().subtree()) {
    if (is_definition(node)) functions.push_back({name_of_definition(node), &node});
  }
  return functions;
}

}  // namespace magnet::c
