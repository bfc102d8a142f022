#include "scan/findings.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

namespace magnet::scan {
namespace {

uint64_t exact_hash_of(const Function* function) {
  return function->definition->signature.exact_hash;
}

size_t shorter_tokens(const ClonePair& pair) {
  return std::min(pair.a->tokens(), pair.b->tokens());
}

Copies members_in(Copies set, uint32_t tree) {
  std::erase_if(set, [&](const Function* function) { return function->file->tree != tree; });
  return set;
}

// Lists the pairs of one match between the functions `left` and `right`, which may be one list.
class Speller {
 public:
  Speller(const Options& options, Findings& findings) : options_(options), findings_(findings) {}

  void spell(const Copies& left, const Copies& right, const Match& match) {
    const bool within = &left == &right;
    const uint64_t all = within ? left.size() * (left.size() - 1) / 2 : left.size() * right.size();
    if (all <= options_.pairs_per_match) {
      for (size_t i = 0; i < left.size(); ++i) {
        for (size_t j = within ? i + 1 : 0; j < right.size(); ++j) add(left[i], right[j], match);
      }
      return;
    }
    // Each function meets the other side's first, and its own first exact copy there.
    std::set<std::pair<const Function*, const Function*>> some;
    for (const auto& [own, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
      for (const Function* function : *own) {
        const auto twins =
            std::ranges::equal_range(*other, exact_hash_of(function), {}, exact_hash_of);
        for (const Function* partner : {other->front(), twins.empty() ? function : twins.front()}) {
          if (partner != function) some.insert(std::minmax(function, partner));
        }
      }
    }
    for (const auto& [a, b] : some) add(a, b, match);
    if (match.type <= options_.weakest) findings_.pairs_left_out += all - some.size();
  }

 private:
  void add(const Function* a, const Function* b, const Match& match) {
    const CloneType type = exact_hash_of(a) == exact_hash_of(b) ? CloneType::t1 : match.type;
    if (type > options_.weakest) return;
    findings_.pairs.push_back({std::min(a, b), std::max(a, b), match.score, type});
  }

  const Options& options_;
  Findings& findings_;
};

// A union-find forest.
class Components {
 public:
  const Function* root_of(const Function* function) {
    const Function* parent = parents_.try_emplace(function, function).first->second;
    while (parent != function) {
      function = parents_[function] = parents_[parent];
      parent = parents_[function];
    }
    return function;
  }

  // Returns whether they were apart.
  bool join(const Function* a, const Function* b) {
    const std::pair roots(root_of(a), root_of(b));
    parents_[std::max(roots.first, roots.second)] = std::min(roots.first, roots.second);
    return roots.first != roots.second;
  }

 private:
  std::unordered_map<const Function*, const Function*> parents_;
};

// Kruskal's algorithm on the ranked pairs.
void fold_into_groups(Findings& findings) {
  Components components;
  std::vector<ClonePair> links;
  std::ranges::copy_if(findings.pairs, std::back_inserter(links),
                       [&](const ClonePair& pair) { return components.join(pair.a, pair.b); });
  std::map<const Function*, CloneGroup> by_root;
  for (const ClonePair& link : links) {
    CloneGroup& group = by_root[components.root_of(link.a)];
    group.links.push_back(link);
    group.members.insert(group.members.end(), {link.a, link.b});
    group.repeated_tokens += shorter_tokens(link);
  }
  for (auto& [root, group] : by_root) {
    std::ranges::sort(group.members);
    group.members.erase(std::ranges::unique(group.members).begin(), group.members.end());
    findings.groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(findings.groups, std::greater(), &CloneGroup::repeated_tokens);

  // A root is the earliest function of its group.
  std::unordered_map<const Function*, uint32_t> number_of;
  for (CloneGroup& group : findings.groups) {
    const uint32_t number = number_of.size();
    number_of[group.members.front()] = number;
    for (ClonePair& link : group.links) link.group = number;
  }
  for (ClonePair& pair : findings.pairs) pair.group = number_of.at(components.root_of(pair.a));
}

}  // namespace

Findings collect_findings(const std::vector<Copies>& sets, const std::vector<Match>& matches,
                          const Options& options) {
  Findings findings;
  Speller speller(options, findings);
  const auto spell = [&](const Match& match) {
    const Copies &a = sets[match.a], &b = sets[match.b];
    if (options.trees.size() == 1) return speller.spell(a, b, match);
    speller.spell(members_in(a, 0), members_in(b, 1), match);
    if (match.a != match.b) speller.spell(members_in(b, 0), members_in(a, 1), match);
  };
  for (uint32_t set = 0; set < sets.size(); ++set) spell({set, set});
  std::ranges::for_each(matches, spell);

  std::ranges::sort(findings.pairs, {}, [](const ClonePair& pair) {
    return std::tuple(pair.type, -pair.score, ~shorter_tokens(pair), pair.a, pair.b);
  });
  fold_into_groups(findings);
  return findings;
}

}  // namespace magnet::scan
