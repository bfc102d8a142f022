#include "graphs/definitions.h"

#include <limits>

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
  return c::defines_function(node) &&
         (node.child("body") != nullptr || node.child_of_kind("try_statement") != nullptr);
}

std::string name_of_definition(const SyntaxNode& node) {
  const SyntaxNode* name = node.is("function_definition")
                               ? c::Declarator(node.child("declarator")).name
                               : node.child("name");
  return name != nullptr ? name->token() : "<unnamed>";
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
                                 std::string(node.text), clone_signature(node)});
  }
  return definitions;
} catch (const Oversized& limit) {
  return {ParseStatus::oversized, limit.what(), {}};
}

}  // namespace magnet
