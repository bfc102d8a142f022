#include "graphs/python/scopes.h"

#include <ranges>
#include <utility>

#include "graphs/python/bindings.h"

namespace magnet::python {
namespace {

constexpr uint32_t kModuleScope = 0;
// Bases may form a ring, since one name can be bound to several classes.
constexpr size_t kMostClassesSearched = 32;

}  // namespace

Scopes::Entered::Entered(Scopes& scopes, const SyntaxNode& node, uint32_t function)
    : scopes_(scopes), outer_(std::exchange(scopes.current_, scopes.scopes_.size())) {
  Scope& scope = scopes.scopes_.emplace_back(Scope{outer_, function, node.is("class_definition")});
  for (const auto& [name, kind] : bindings_of(node)) {
    if (kind == Binding::Kind::global) {
      scope.names.try_emplace(name, scopes.bind(kModuleScope, name));
    } else if (kind == Binding::Kind::nonlocal) {
      scope.names.try_emplace(name, scopes.find(name));
    } else {
      Variable& variable = scopes[scopes.bind(scopes.current_, name)];
      (kind == Binding::Kind::data ? variable.holds_data : variable.is_defined) = true;
    }
  }
}

uint32_t Scopes::bind(uint32_t scope, std::string_view name) {
  const auto [entry, is_new] = scopes_[scope].names.try_emplace(name, variables_.size());
  if (is_new) variables_.push_back({.owner = scopes_[scope].function});
  return entry->second;
}

uint32_t Scopes::find(std::string_view name) {
  for (uint32_t index = current_; index != kModuleScope; index = scopes_[index].outer) {
    const Scope& scope = scopes_[index];
    if (scope.is_class && index != current_) continue;  // its methods do not see its names
    if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
  }
  return bind(kModuleScope, name);
}

uint32_t Scopes::new_variable() {
  variables_.push_back({.owner = function()});
  return variables_.size() - 1;
}

const Variable* Scopes::find_member(uint32_t scope, std::string_view name) const {
  std::vector<uint32_t> pending = {scope};
  for (size_t searched = 0; !pending.empty() && searched < kMostClassesSearched; ++searched) {
    const Scope& next = scopes_[pending.back()];
    pending.pop_back();
    if (const auto found = next.names.find(name); found != next.names.end()) {
      return &variables_[found->second];
    }
    for (const uint32_t base :
         next.bases | std::views::take(kMostClassesSearched) | std::views::reverse) {
      if (variables_[base].members) pending.push_back(*variables_[base].members);
    }
  }
  return nullptr;
}

}  // namespace magnet::python
