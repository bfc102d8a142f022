#include "scan/findings.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>

#include "base/random.h"
#include "scan/components.h"
#include "scan/wholes.h"

namespace magnet::scan {
namespace {

using Pieces = std::span<const Piece* const>;

uint64_t exact_hash_of(const Piece* piece) {
  return piece->stretch.exact;
}

size_t shorter_tokens(const ClonePair& pair) {
  return std::min(pair.a->tokens(), pair.b->tokens());
}

void rank_pairs(std::vector<ClonePair>& pairs) {
  const auto merit = [](const ClonePair& pair) {
    return std::tuple(pair.type, -pair.score, ~shorter_tokens(pair));
  };
  std::ranges::sort(pairs, [&](const ClonePair& x, const ClonePair& y) {
    if (merit(x) != merit(y)) return merit(x) < merit(y);
    return x.a != y.a ? lies_before(x.a, y.a) : lies_before(x.b, y.b);
  });
}

// A set of copies, whose exact copies lie side by side.
struct Roster {
  template <class Member>
  explicit Roster(const std::vector<const Member*>& set) {
    for (const Piece* piece : set) by_tree.at(piece->file->tree).push_back(piece);
  }

  std::array<std::vector<const Piece*>, 2> by_tree;
  uint64_t listed = 0;  // its pairs with other sets so far
};

class Speller {
 public:
  Speller(const Options& options, const Kinship& kinship, Findings& findings)
      : options_(options), kinship_(kinship), findings_(findings) {}

  // Lists the pairs of one match between `a` and `b`, which may be one set.
  void spell(Roster& a, Roster& b, const Match& match) {
    const size_t before = findings_.pairs.size();
    const size_t other_tree = options_.trees.size() - 1;
    spell_across(a, b, other_tree, match);
    if (&a == &b) return;
    if (other_tree != 0) spell_across(b, a, other_tree, match);
    for (Roster* set : {&a, &b}) set->listed += findings_.pairs.size() - before;
  }

 private:
  // One member stands for a set that has had its share of pairs. Otherwise many copies with many
  // edited variants would give the product of the two.
  void spell_across(const Roster& a, const Roster& b, size_t tree_of_b, const Match& match) {
    const Pieces all_left = a.by_tree[0], all_right = b.by_tree.at(tree_of_b);
    const auto still_listed = [&](const Roster& set, Pieces all) {
      return set.listed < options_.pairs_per_match || all.empty() ? all : all.first(1);
    };
    const Pieces left = still_listed(a, all_left), right = still_listed(b, all_right);
    findings_.pairs_left_out += all_left.size() * all_right.size() - left.size() * right.size();
    if (!left.empty() && !right.empty()) spell_all(left, right, match);
  }

  void spell_all(Pieces left, Pieces right, const Match& match) {
    const bool within = left.data() == right.data();
    const uint64_t all = within ? left.size() * (left.size() - 1) / 2 : left.size() * right.size();
    if (all <= options_.pairs_per_match) {
      for (size_t i = 0; i < left.size(); ++i) {
        for (size_t j = within ? i + 1 : 0; j < right.size(); ++j) add(left[i], right[j], match);
      }
      return;
    }
    // Each piece meets the other side's first, and its own first exact copy there.
    std::set<std::pair<const Piece*, const Piece*>> some;
    for (const auto& [own, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
      for (const Piece* piece : *own) {
        const auto twins =
            std::ranges::equal_range(*other, exact_hash_of(piece), {}, exact_hash_of);
        for (const Piece* partner : {other->front(), twins.empty() ? piece : twins.front()}) {
          if (partner != piece) some.insert(std::minmax(piece, partner, lies_before));
        }
      }
    }
    for (const auto& [a, b] : some) add(a, b, match);
    if (match.type <= options_.weakest) findings_.pairs_left_out += all - some.size();
  }

  void add(const Piece* a, const Piece* b, const Match& match) {
    const CloneType type = exact_hash_of(a) == exact_hash_of(b) ? CloneType::t1 : match.type;
    if (type > options_.weakest) return;
    if (lies_before(b, a)) std::swap(a, b);
    if (a->kind == Kind::block) {
      // A row of like statements matches itself at every shift.
      const bool overlap = a->file == b->file &&
                           b->stretch.first_step < a->stretch.first_step + a->stretch.steps &&
                           a->stretch.first_step < b->stretch.first_step + b->stretch.steps;
      if (overlap || kinship_.covers(a->owner, b->owner)) return;
    }
    const auto [low, high] = std::minmax(a->stretch.shape, b->stretch.shape);
    findings_.pairs.push_back({a, b, match.score, type, 0, mix(low, high)});
  }

  const Options& options_;
  const Kinship& kinship_;
  Findings& findings_;
};

}  // namespace

Findings list_pairs(const std::vector<Copies>& sets, const std::vector<Match>& matches,
                    const std::vector<BlockCopies>& blocks, const Kinship& kinship,
                    const Options& options) {
  std::vector<Roster> rosters(sets.begin(), sets.end());
  for (const BlockCopies& set : blocks) rosters.emplace_back(set);
  Findings findings;
  Speller speller(options, kinship, findings);
  for (Roster& set : rosters) speller.spell(set, set, {});
  std::vector<Match> best_first = matches;
  std::ranges::stable_sort(best_first, {},
                           [](const Match& match) { return std::pair(match.type, -match.score); });
  for (const Match& match : best_first) speller.spell(rosters[match.a], rosters[match.b], match);
  rank_pairs(findings.pairs);
  return findings;
}

// Kruskal's algorithm on the ranked pairs.
void fold_into_groups(Findings& findings, CloneType weakest, std::deque<Piece>& pieces) {
  Wholes wholes = find_wholes(findings.pairs, weakest, pieces);
  rank_pairs(wholes.links);
  Components components;
  std::vector<ClonePair> links;
  for (const ClonePair& link : wholes.links) {
    if (components.join(link.a, link.b)) links.push_back(link);
  }
  for (size_t i = 0; i < findings.pairs.size(); ++i) {
    const ClonePair& pair = findings.pairs[i];
    if (wholes.around[i] == nullptr && components.join(pair.a, pair.b)) links.push_back(pair);
  }
  std::map<const Piece*, CloneGroup, decltype(&lies_before)> by_root(lies_before);
  for (const ClonePair& link : links) {
    CloneGroup& group = by_root[components.root_of(link.a)];
    group.links.push_back(link);
    group.members.insert(group.members.end(), {link.a, link.b});
    group.repeated_tokens += shorter_tokens(link);
  }
  for (auto& [root, group] : by_root) {
    std::ranges::sort(group.members, lies_before);
    group.members.erase(std::ranges::unique(group.members).begin(), group.members.end());
    findings.groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(findings.groups, std::greater(), &CloneGroup::repeated_tokens);

  std::unordered_map<const Piece*, uint32_t> number_of;
  for (CloneGroup& group : findings.groups) {
    const uint32_t number = number_of.size();
    number_of[components.root_of(group.members.front())] = number;
    for (ClonePair& link : group.links) link.group = number;
  }
  for (size_t i = 0; i < findings.pairs.size(); ++i) {
    const Piece* member = wholes.around[i] != nullptr ? wholes.around[i] : findings.pairs[i].a;
    findings.pairs[i].group = number_of.at(components.root_of(member));
  }
}

}  // namespace magnet::scan
