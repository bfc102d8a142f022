#include "graphs/definitions.h"

#include <algorithm>
#include <limits>

#include "base/hash.h"
#include "graphs/c/expressions.h"
#include "graphs/front_end.h"
#include "graphs/oversized.h"

namespace magnet {
namespace {

// Each level repeats the text within it, which without a limit would grow with its square.
constexpr size_t kMostNestedDefinitions = 8;

bool is_definition(const SyntaxNode& node) {
  if (node.is("method_declaration", "constructor_declaration", "compact_constructor_declaration")) {
    return node.child("body") != nullptr;
  }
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
  const SyntaxNode* name = node.is("function_definition")
                               ? c::Declarator(node.child("declarator")).name
                               : node.child("name");
  if (name == nullptr) return "<unnamed>";
  // After an unknown macro, the result's type parses as a qualifier that lacks its `::`.
  const bool is_whole = name->text.find('\n') == std::string_view::npos &&
                        std::ranges::none_of(name->subtree(), [](const SyntaxNode& part) {
                          return part.text.empty() || part.is("ERROR");
                        });
  return as_token(is_whole ? name->text : c::unqualified_name(name));
}

std::vector<uint32_t> names_in(const SyntaxNode& definition) {
  std::vector<uint32_t> names;
  for (const SyntaxNode& node : definition.subtree()) {
    if (node.role == Role::name) names.push_back(static_cast<uint32_t>(hash_bytes(node.text)));
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace

FileDefinitions find_definitions(std::string_view source, const GraphOptions& options) try {
  const Lowered parsed = parse_source(source, options, std::numeric_limits<size_t>::max());
  FileDefinitions definitions{parsed.status, parsed.reason, {}};
  if (parsed.reason == kNoCode) return {};
  if (!has_graphs(parsed.status)) return definitions;
  std::vector<const SyntaxNode*> open_ends;
  for (const SyntaxNode& node : parsed.tree.root().subtree()) {
    if (!is_definition(node)) continue;
    while (!open_ends.empty() && open_ends.back() <= &node) open_ends.pop_back();
    if (open_ends.size() == kMostNestedDefinitions) continue;
    open_ends.push_back(node.end());
    definitions.found.push_back({name_of_definition(node), node.line, (node.end() - 1)->line,
                                 static_cast<uint32_t>(count_named_nodes(node)),
                                 std::string(node.text), clone_signature(node), names_in(node)});
  }
  return definitions;
} catch (const Oversized& limit) {
  return {ParseStatus::oversized, limit.what(), {}};
}

}  // namespace magnet
