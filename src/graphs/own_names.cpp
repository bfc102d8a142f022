#include "graphs/own_names.h"

#include <fmt/format.h>

#include <map>

namespace magnet {
namespace {

struct NeutralName {
  std::string_view text;
  bool is_function = false;
};
using NeutralNames = std::unordered_map<std::string_view, NeutralName>;

NeutralNames choose_neutral_names(const OwnNames& own, SyntaxTree& tree) {
  std::unordered_set<std::string_view> staying;
  for (const SyntaxNode& node : tree.nodes) {
    if (node.role == Role::name) staying.insert(node.text);
  }
  for (const std::string_view name : own.functions) staying.erase(name);
  for (const std::string_view name : own.parameters) staying.erase(name);

  NeutralNames neutral;
  for (const bool is_function : {true, false}) {
    size_t number = 0;
    for (const std::string_view name : is_function ? own.functions : own.parameters) {
      if (name.empty() || name == "main" || neutral.contains(name)) continue;
      std::string& fresh = tree.new_names.emplace_back();
      do {
        fresh = fmt::format("{}{}", is_function ? 'f' : 'p', ++number);
      } while (staying.contains(fresh));
      neutral[name] = {fresh, is_function};
    }
  }
  return neutral;
}

bool stands_for(const SyntaxNode& node, const NeutralName& name, const OwnNames& own) {
  using enum OwnNames::Meaning;
  const auto known = own.meanings.find(&node);
  if (known == own.meanings.end()) return true;
  const OwnNames::Meaning meaning = known->second;
  if (meaning == foreign) return false;
  return (meaning != field && name.is_function) ||
         (meaning != function && own.fields.contains(node.text));
}

}  // namespace

std::string hide_own_names(const OwnNames& own, SyntaxTree& tree) {
  const NeutralNames neutral = choose_neutral_names(own, tree);
  const std::string_view text = *tree.text;
  // By offset, since the branches of an #if may repeat a name, or come out of order.
  std::map<size_t, std::pair<size_t, std::string_view>> changes;
  for (SyntaxNode& node : tree.nodes) {
    const auto found = node.role == Role::name ? neutral.find(node.text) : neutral.end();
    if (found == neutral.end() || !stands_for(node, found->second, own)) continue;
    changes[node.text.data() - text.data()] = {node.text.size(), found->second.text};
    node.text = found->second.text;
  }
  std::string changed;
  size_t copied = 0;
  for (const auto& [offset, change] : changes) {
    if (offset < copied || offset + change.first > text.size()) continue;
    changed.append(text.substr(copied, offset - copied)).append(change.second);
    copied = offset + change.first;
  }
  return changed.append(text.substr(copied));
}

}  // namespace magnet
