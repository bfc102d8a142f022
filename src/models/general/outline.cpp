#include "models/general/outline.h"

#include <algorithm>

namespace magnet::general {

Outline::Outline(const StoredGraph& tree, const std::vector<std::string>& strings)
    : tree_(tree), strings_(strings), places_(tree.kinds.size()) {
  find_shape();
  find_namings();
}

void Outline::find_shape() {
  for (const auto [from, to] : tree_.edges) places_[to].parent = static_cast<int32_t>(from);
  for (int32_t node = 0; node < size(); ++node) places_[node].syntax = syntax_of(text(kind(node)));
  for (int32_t node = size(); node-- > 0;) {
    Place& place = places_[node];
    place.end = std::max(place.end, node + 1);
    if (place.parent == kNone) continue;
    Place& parent = places_[place.parent];
    // std::string is a type, and std::sort is a name.
    const bool is_last = parent.end == 0;
    if (is_last && parent.syntax == Syntax::pattern && place.syntax == Syntax::type)
      parent.syntax = Syntax::type;
    // A struct with methods holds code.
    if (parent.syntax == Syntax::type &&
        (place.syntax == Syntax::wrapper && text(kind(node)) == "field_declaration_list"))
      parent.syntax = Syntax::wrapper;
    parent.end = std::max(parent.end, place.end);
  }
  for (Place& place : places_) {
    if (place.parent == kNone || place.syntax == Syntax::type || place.syntax == Syntax::skipped)
      continue;
    place.position = places_[place.parent].operands++;
  }
}

Naming Outline::naming_of(int32_t node) const {
  const Place &place = places_[node], &parent = places_[place.parent];
  const auto if_first = [&](Naming naming) { return place.position == 0 ? naming : Naming::value; };
  switch (parent.syntax) {
    case Syntax::declaration:
      return Naming::declared;
    case Syntax::binding:
    case Syntax::array:
    case Syntax::loop_over:
      return if_first(Naming::declared);
    case Syntax::declarator:
      return if_first(parent.naming);
    case Syntax::pattern:
      return parent.naming;
    case Syntax::function:
      return if_first(Naming::function);
    case Syntax::keyword:
      return if_first(Naming::member);
    case Syntax::call:
      return place.position == std::max(0, parent.operands - 2) ? Naming::callee : Naming::value;
    case Syntax::member:
      if (place.position + 1 < parent.operands) return Naming::value;
      return parent.naming == Naming::callee ? Naming::callee : Naming::member;
    default:
      return Naming::value;
  }
}

void Outline::find_namings() {
  for (int32_t node = 0; node < size(); ++node) {
    Place& place = places_[node];
    if (place.parent != kNone) {
      place.naming = naming_of(node);
      place.function = places_[place.parent].function;
    }
    if (place.function == kNone && place.syntax == Syntax::function) place.function = node;
  }
  for (int32_t node = size(); node-- > 0;) {
    Place& place = places_[node];
    if (place.naming != Naming::function && place.naming != Naming::declared) continue;
    const bool is_name = place.syntax == Syntax::name || place.syntax == Syntax::member_name;
    if (is_name && !tokens(node).empty()) place.name = static_cast<int32_t>(tokens(node).front());
    const bool is_function = place.syntax == Syntax::function;
    if (place.name != kNone && !is_function) places_[place.parent].name = place.name;
  }
}

}  // namespace magnet::general
