#include "graphs/java/names.h"

namespace magnet::java {
namespace {

// Far past real code. They keep a call cheap, and end a cycle of classes that extend each other.
constexpr int kMaxAncestors = 16;
constexpr size_t kMaxOverloads = 64;

}  // namespace

uint32_t Classes::add_class(std::string_view name, std::string_view parent, uint32_t outer) {
  const auto index = static_cast<uint32_t>(classes_.size());
  classes_.push_back({name, parent, outer});
  if (!name.empty()) by_name_.emplace(name, index);
  return index;
}

void Classes::add_method(uint32_t owner, std::string_view name, Method method) {
  std::vector<Method>& overloads = methods_[{owner, name}];
  if (overloads.size() < kMaxOverloads) overloads.push_back(method);
}

std::vector<uint32_t> Classes::resolve(const Call& call) const {
  switch (call.receiver) {
    case Call::Receiver::self:
      return find_inherited(call.caller, call);
    case Call::Receiver::parent:
      return find_inherited(named(classes_[call.caller].parent), call);
    case Call::Receiver::typed:
      return find_inherited(named(call.type), call);
    case Call::Receiver::implicit:
      break;
  }
  for (uint32_t owner = call.caller;; owner = classes_[owner].outer) {
    std::vector<uint32_t> found = find_inherited(owner, call);
    if (!found.empty() || owner == kTopLevel) return found;
  }
}

std::optional<uint32_t> Classes::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<uint32_t> Classes::find_inherited(std::optional<uint32_t> owner,
                                              const Call& call) const {
  for (int depth = 0; owner && depth < kMaxAncestors; ++depth) {
    if (const auto overloads = methods_.find({*owner, call.name}); overloads != methods_.end()) {
      std::vector<uint32_t> exact;
      std::vector<uint32_t> variadic;
      for (const Method& method : overloads->second) {
        if (method.variadic && call.arguments) {
          if (*call.arguments + 1 >= method.parameters) variadic.push_back(method.function);
        } else if (call.arguments.value_or(method.parameters) == method.parameters) {
          exact.push_back(method.function);
        }
      }
      if (!exact.empty()) return exact;
      if (!variadic.empty()) return variadic;
    }
    if (call.name == kConstructor) break;
    owner = named(classes_[*owner].parent);
  }
  return {};
}

}  // namespace magnet::java
