#include "scan/copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/random.h"

namespace magnet::scan {

std::vector<Copies> gather_copies(const std::deque<Function>& functions, const Options& options) {
  std::map<uint64_t, Copies> by_shape;
  for (const Function& function : functions) {
    if (!has_minimum_size(*function.definition, options)) continue;
    by_shape[mix(function.stretch.shape, fmt::underlying(function.family()))].push_back(&function);
  }
  std::vector<Copies> sets;
  for (auto& [shape, copies] : by_shape) {
    std::ranges::stable_sort(copies, {}, [](const Function* function) {
      return std::pair(function->stretch.exact, function->language);
    });
    sets.push_back(std::move(copies));
  }
  return sets;
}

Kinship::Kinship(const std::vector<Copies>& sets, const std::vector<Match>& matches,
                 CloneType weakest)
    : root_of_(sets.size()), weakest_(weakest) {
  for (uint32_t set = 0; set < sets.size(); ++set) {
    for (const Function* function : sets[set]) set_of_[function] = set;
  }
  std::iota(root_of_.begin(), root_of_.end(), 0);
  const auto find_root = [&](uint32_t set) {
    while (root_of_[set] != set) set = root_of_[set] = root_of_[root_of_[set]];
    return set;
  };
  for (const Match& match : matches) {
    if (match.type <= CloneType::st3) root_of_[find_root(match.a)] = find_root(match.b);
  }
  for (uint32_t set = 0; set < sets.size(); ++set) root_of_[set] = find_root(set);
}

bool Kinship::are_reported(const Function* a, const Function* b) const {
  const auto set_a = set_of_.find(a), set_b = set_of_.find(b);
  if (a == b || set_a == set_of_.end() || set_b == set_of_.end()) return false;
  if (set_a->second != set_b->second) return root_of_[set_a->second] == root_of_[set_b->second];
  return weakest_ > CloneType::t1 || a->stretch.exact == b->stretch.exact;
}

bool Kinship::covers(const Function* owner_a, const Function* owner_b) const {
  for (const Function* a = owner_a; a != nullptr; a = a->owner) {
    for (const Function* b = owner_b; b != nullptr; b = b->owner) {
      if (are_reported(a, b)) return true;
    }
  }
  return false;
}

std::set<std::pair<uint32_t, uint32_t>> Kinship::nested_sets() const {
  std::set<std::pair<uint32_t, uint32_t>> nested;
  for (const auto& [function, set] : set_of_) {
    for (const Function* outer = function->owner; outer != nullptr; outer = outer->owner) {
      const auto outer_set = set_of_.find(outer);
      if (outer_set != set_of_.end()) nested.insert(std::minmax(set, outer_set->second));
    }
  }
  return nested;
}

}  // namespace magnet::scan
