#include "models/inputs/dealing.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <unordered_set>

namespace magnet {
namespace {

int64_t cost_of_facing(const Instance& from, const Instance& to, GraphCost rates,
                       const Packer& packer) {
  if (packer.options().featuriser) return rates.of(packer.work(from), 1);
  int64_t cost = 0;
  for (const View view : packer.views()) {
    cost += rates.of(packer.node_count(from, view), packer.node_count(to, view));
  }
  return cost;
}

// The ranks by their load so far, the lightest on top.
using RankLoad = std::pair<int64_t, int>;
using LightestFirst = std::priority_queue<RankLoad, std::vector<RankLoad>, std::greater<>>;

LightestFirst idle_ranks(int ranks) {
  LightestFirst lightest;
  for (int rank = 0; rank < ranks; ++rank) lightest.emplace(0, rank);
  return lightest;
}

// The work of one rank, in which each fragment is encoded once.
class Load {
 public:
  Load(const Packer& packer, const Costs& costs, const IsMatched& is_matched)
      : packer_(packer), costs_(costs), is_matched_(is_matched) {}

  int64_t cost() const { return encoding_ + matching_; }
  bool mostly_encodes() const { return encoding_ > matching_; }
  int64_t cost_with(const Pair& pair) const { return cost() + encoding(pair) + matching(pair); }

  void add(const Pair& pair) {
    encoding_ += encoding(pair);
    matching_ += matching(pair);
    encoded_.insert({pair.a, pair.b});
  }

 private:
  int64_t encoding(const Pair& pair) const {
    const auto unencoded = [&](uint32_t fragment) {
      return encoded_.contains(fragment)
                 ? 0
                 : cost_of_facing({fragment}, {fragment}, costs_.encoding, packer_);
    };
    return unencoded(pair.a) + (pair.b == pair.a ? 0 : unencoded(pair.b));
  }

  int64_t matching(const Pair& pair) const {
    if (!is_matched_(pair)) return 0;
    return cost_of_facing({pair.a}, {pair.b}, costs_.matching, packer_) +
           cost_of_facing({pair.b}, {pair.a}, costs_.matching, packer_);
  }

  const Packer& packer_;
  Costs costs_;
  const IsMatched& is_matched_;
  int64_t encoding_ = 0;
  int64_t matching_ = 0;
  std::unordered_set<uint32_t> encoded_;
};

// The connected components, each in the order given.
std::vector<std::vector<Pair>> linked_groups(std::span<const Pair> pairs) {
  std::vector<size_t> leader(pairs.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](size_t at) {
    while (leader[at] != at) at = leader[at] = leader[leader[at]];
    return at;
  };
  std::unordered_map<uint32_t, size_t> first_pair_with;
  for (size_t i = 0; i < pairs.size(); ++i) {
    for (const uint32_t fragment : {pairs[i].a, pairs[i].b}) {
      const size_t mine = find(i);
      const size_t theirs = find(first_pair_with.try_emplace(fragment, i).first->second);
      leader[std::max(mine, theirs)] = std::min(mine, theirs);
    }
  }
  std::vector<std::vector<Pair>> groups(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) groups[find(i)].push_back(pairs[i]);
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  return groups;
}

int64_t nodes_of(const Pair& pair, const Packer& packer) {
  return packer.node_count(pair.a) + packer.node_count(pair.b);
}

}  // namespace

std::vector<Pair> share_of_rank(std::span<const Pair> pairs, const Packer& packer,
                                const Costs& costs, int rank, int ranks,
                                const IsMatched& is_matched) {
  if (ranks == 1) return {pairs.begin(), pairs.end()};
  const std::vector<std::vector<Pair>> groups = linked_groups(pairs);
  // Cost, group, and how many of its pairs have been dealt.
  std::priority_queue<std::tuple<int64_t, size_t, size_t>> dearest;
  std::vector<bool> mostly_encodes;
  int64_t total = 0;
  for (size_t group = 0; group < groups.size(); ++group) {
    Load alone(packer, costs, is_matched);
    for (const Pair& pair : groups[group]) alone.add(pair);
    mostly_encodes.push_back(alone.mostly_encodes());
    dearest.emplace(alone.cost(), group, 0);
    total += alone.cost();
  }
  // A little imbalance costs less than encoding fragments twice.
  const int64_t limit = total / ranks + total / ranks / 50;

  std::vector<Load> loads(ranks, Load(packer, costs, is_matched));
  LightestFirst lightest = idle_ranks(ranks);
  std::vector<Pair> share;
  while (!dearest.empty()) {
    auto [cost, group, next] = dearest.top();
    const int taker = lightest.top().second;
    dearest.pop();
    lightest.pop();
    const std::vector<Pair>& linked = groups[group];
    Load& load = loads[taker];
    // Both parts of such a group would encode most of its fragments.
    const bool stays_whole = mostly_encodes[group] && next == 0 && 2 * cost < 3 * limit;
    cost += load.cost();
    do {
      load.add(linked[next]);
      if (taker == rank) share.push_back(linked[next]);
      ++next;
    } while (next < linked.size() && (stays_whole || load.cost_with(linked[next]) <= limit));
    if (next < linked.size()) dearest.emplace(cost - load.cost(), group, next);
    lightest.emplace(load.cost(), taker);
  }
  return share;
}

std::vector<int32_t> places_of_rank(std::span<const Instance> instances, const Packer& packer,
                                    const Costs& costs, int rank, int ranks) {
  std::priority_queue<std::pair<int64_t, int32_t>> dearest;
  for (const Instance& instance : instances) {
    dearest.emplace(cost_of_facing(instance, instance, costs.encoding, packer), dearest.size());
  }
  std::vector<int32_t> places;
  for (LightestFirst lightest = idle_ranks(ranks); !dearest.empty(); dearest.pop()) {
    const auto [load, taker] = lightest.top();
    lightest.pop();
    lightest.emplace(load + dearest.top().first, taker);
    if (taker == rank) places.push_back(dearest.top().second);
  }
  std::ranges::sort(places);
  return places;
}

std::vector<PassPlan> plan_passes(std::span<const Pair> pairs, const Packer& packer,
                                  int64_t match_nodes, int64_t encode_nodes,
                                  const IsMatched& is_matched) {
  std::vector<PassPlan> passes;
  std::unordered_set<uint32_t> encoded;
  int64_t encoding = 0;  // nodes of the last pass
  int64_t matching = 0;  // and of its last run
  const auto start_pass = [&] {
    passes.emplace_back(1);
    encoded.clear();
    encoding = matching = 0;
  };
  const auto unencoded = [&](uint32_t fragment) {
    return encoded.contains(fragment) ? 0 : packer.work({fragment});
  };
  for (const std::vector<Pair>& group : linked_groups(pairs)) {
    int64_t nodes = 0;
    for (const Pair& pair : group) nodes += nodes_of(pair, packer);
    if (passes.empty() || passes.back().size() > 1 ||
        std::max(matching, encoding) + nodes > match_nodes)
      start_pass();
    for (const Pair& pair : group) {
      const int64_t fresh = unencoded(pair.a) + unencoded(pair.b);
      if (encoding > 0 && fresh > 0 && encoding + fresh > encode_nodes) start_pass();
      const int64_t matched = is_matched(pair) ? nodes_of(pair, packer) : 0;
      if (matching > 0 && matching + matched > match_nodes && matched > 0) {
        passes.back().emplace_back();
        matching = 0;
      }
      passes.back().back().push_back(pair);
      matching += matched;
      for (const uint32_t fragment : {pair.a, pair.b}) {
        encoding += unencoded(fragment);
        encoded.insert(fragment);
      }
    }
  }
  return passes;
}

}  // namespace magnet
