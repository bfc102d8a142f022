#include "graphs/python/program.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace magnet::python {
namespace {

// These keep the work linear in the source, whatever it holds.
constexpr size_t kMostCallees = 8;
constexpr size_t kMostSharedVariables = 64;

// The variables of other functions that one uses, and whether it may write each.
using Shared = std::map<uint32_t, bool>;

}  // namespace

uint32_t Program::add_function(std::string name, const SyntaxNode& syntax) {
  functions_.push_back({std::move(name), &syntax, {}, {}});
  functions_.back().steps.emplace_back().node.kind = "entry";
  return functions_.size() - 1;
}

void Program::emit(Draft&& draft, Block& out, bool may_throw) {
  std::vector<Step>& steps = functions_[scopes_.function()].steps;
  const Site site{scopes_.function(), static_cast<uint32_t>(steps.size())};
  for (const Call& call : draft.calls) calls_.emplace_back(site, call);
  for (const uint32_t function : draft.defined) uses_.push_back({site, function, false});
  std::ranges::move(draft.before, std::back_inserter(out));
  out.push_back({Run{site.step, may_throw}});
  steps.push_back(std::move(draft.step));
}

void Program::link_calls() {
  std::map<std::pair<uint32_t, uint32_t>, std::set<uint32_t>> callees_by_site;
  for (const auto& [site, call] : calls_) {
    const Variable* callee = &scopes_[call.variable];
    if (callee->members && (callee->is_defined || !call.method.empty())) {
      callee =
          scopes_.find_member(*callee->members, call.method.empty() ? "__init__" : call.method);
    } else if (!call.method.empty()) {
      continue;
    }
    if (callee == nullptr) continue;
    for (const uint32_t target :
         callee->functions | std::views::reverse | std::views::take(kMostCallees)) {
      callees_by_site[{site.function, site.step}].insert(target);
    }
  }
  for (const auto& [site, callees] : callees_by_site) {
    functions_[site.first].steps[site.second].callees.assign(callees.begin(), callees.end());
    for (const uint32_t target : callees)
      uses_.push_back({{site.first, site.second}, target, true});
  }
}

void Program::link_shared_variables() {
  std::vector<Shared> shared(functions_.size());
  std::set<uint32_t> changed;
  const auto note = [&](uint32_t function, uint32_t variable, bool writes) {
    Shared& known = shared[function];
    if (!scopes_[variable].holds_data || scopes_[variable].owner == function) return;
    if (known.size() == kMostSharedVariables && !known.contains(variable)) return;
    const auto [entry, is_new] = known.try_emplace(variable, writes);
    if (is_new || (writes && !std::exchange(entry->second, true))) changed.insert(function);
  };
  for (uint32_t function = 0; function < functions_.size(); ++function) {
    for (const Step& step : functions_[function].steps) {
      for (const auto& [place, mode] : step.accesses) {
        note(function, place.variable, mode != Access::Mode::read);
      }
    }
  }

  std::vector<std::set<std::pair<uint32_t, bool>>> users(functions_.size());
  for (const Use& use : uses_) users[use.target].emplace(use.site.function, use.is_call);
  while (!changed.empty()) {
    const uint32_t target = changed.extract(std::prev(changed.end())).value();
    for (const auto& [user, is_call] : users[target]) {
      for (const auto& [variable, writes] : shared[target]) note(user, variable, writes && is_call);
    }
  }

  // They come first in their step, whose own writes follow the call.
  std::map<std::pair<uint32_t, uint32_t>, Shared> by_site;
  for (const auto& [site, target, is_call] : uses_) {
    for (const auto& [variable, writes] : shared[target]) {
      by_site[{site.function, site.step}][variable] |= writes && is_call;
    }
  }
  for (const auto& [site, variables] : by_site) {
    std::vector<Access> added;
    for (const auto& [variable, writes] : variables) {
      added.push_back({{variable}, Access::Mode::read});
      if (writes) added.push_back({{variable}, Access::Mode::may_write});
    }
    std::vector<Access>& accesses = functions_[site.first].steps[site.second].accesses;
    accesses.insert(accesses.begin(), added.begin(), added.end());
  }
  for (uint32_t function = 0; function < functions_.size(); ++function) {
    for (const uint32_t variable : shared[function] | std::views::keys) {
      functions_[function].steps.front().accesses.push_back({{variable}, Access::Mode::write});
    }
  }
}

std::vector<Function> Program::finish(bool with_top_level) && {
  link_calls();
  link_shared_variables();
  if (!with_top_level) functions_.erase(functions_.begin());
  for (Function& function : functions_) {
    for (Step& step : function.steps) {
      for (uint32_t& callee : step.callees) callee -= with_top_level ? 0 : 1;
    }
    function.steps.emplace_back().node.kind = "exit";
  }
  return std::move(functions_);
}

}  // namespace magnet::python
