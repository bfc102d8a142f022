#include "scan/findings.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/random.h"
#include "scan/components.h"
#include "scan/wholes.h"

namespace magnet::scan {
namespace {

using Pieces = std::vector<const Piece*>;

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

Pieces members_in(Pieces set, uint32_t tree) {
  std::erase_if(set, [&](const Piece* piece) { return piece->file->tree != tree; });
  return set;
}

class Speller {
 public:
  Speller(const Options& options, const Kinship& kinship, Findings& findings)
      : options_(options), kinship_(kinship), findings_(findings) {}

  // Lists the pairs of one match between `a` and `b`, which may be one list.
  void spell(const Pieces& a, const Pieces& b, const Match& match) {
    if (options_.trees.size() == 1) return spell_all(a, b, match);
    spell_all(members_in(a, 0), members_in(b, 1), match);
    if (&a != &b) spell_all(members_in(b, 0), members_in(a, 1), match);
  }

 private:
  void spell_all(const Pieces& left, const Pieces& right, const Match& match) {
    const bool within = &left == &right;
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
  std::vector<Pieces> functions;
  functions.reserve(sets.size());
  for (const Copies& set : sets) functions.emplace_back(set.begin(), set.end());
  Findings findings;
  Speller speller(options, kinship, findings);
  for (const Pieces& set : functions) speller.spell(set, set, {});
  for (const Pieces& set : blocks) speller.spell(set, set, {});
  for (const Match& match : matches) speller.spell(functions[match.a], functions[match.b], match);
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
