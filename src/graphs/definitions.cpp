#include "graphs/definitions.h"

#include <algorithm>
#include <limits>

#include "base/hash.h"
#include "graphs/front_end.h"
#include "graphs/lowered.h"
#include "graphs/oversized.h"

namespace magnet {
namespace {

// Each level repeats the text within it, which without a limit would grow with its square.
constexpr size_t kMostNestedDefinitions = 8;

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

Definition definition_of(std::string name, const SyntaxNode& node) {
  return {std::move(name),        node.line,
          (node.end() - 1)->line, static_cast<uint32_t>(count_named_nodes(node)),
          std::string(node.text), clone_signature(node),
          names_in(node)};
}

FileDefinitions find_definitions(std::string_view source, const GraphOptions& given,
                                 const TreeVisitor& visit) try {
  GraphOptions options = given;
  options.hide_names = false;  // people pick a function by its name
  const Lowered parsed = parse_source(source, options, std::numeric_limits<size_t>::max());
  FileDefinitions definitions{parsed.status, parsed.reason, {}, parsed.tree.lost};
  if (visit && parsed.tree.only_declares) visit(parsed.tree, {});
  if (parsed.reason == kNoCode || parsed.tree.only_declares) return {};
  if (!has_graphs(parsed.status)) return definitions;
  std::vector<const SyntaxNode*> open_ends, nodes;
  for (FunctionSyntax& function : front_end(options.language).find_functions(parsed.tree)) {
    const SyntaxNode& node = *function.node;
    const bool is_copy = function.own_syntax != nullptr;
    if (!is_copy) {
      while (!open_ends.empty() && open_ends.back() <= &node) open_ends.pop_back();
      if (open_ends.size() == kMostNestedDefinitions) {
        definitions.lost.push_back({std::move(function.name), node.line});
        continue;
      }
      open_ends.push_back(node.end());
    }
    definitions.found.push_back(definition_of(std::move(function.name), node));
    if (is_copy) definitions.found.back().code = std::move(function.own_code);
    nodes.push_back(is_copy ? nullptr : &node);
  }
  if (visit) visit(parsed.tree, nodes);
  return definitions;
} catch (const Oversized& limit) {
  return {ParseStatus::oversized, limit.what(), {}};
}

}  // namespace magnet
