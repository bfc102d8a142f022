#include "eval/baselines.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "data/store/shards.h"
#include "models/inputs/sub_tokens.h"

namespace magnet {
namespace {

struct Bag {
  std::vector<std::pair<uint32_t, double>> weights;  // by ascending term
  double size = 0;
};

Bag count(std::vector<uint32_t> terms) {
  std::ranges::sort(terms);
  Bag bag{{}, static_cast<double>(terms.size())};
  for (const uint32_t term : terms) {
    if (bag.weights.empty() || bag.weights.back().first != term) bag.weights.emplace_back(term, 0);
    ++bag.weights.back().second;
  }
  return bag;
}

template <class Combine>
double sum_over_shared(const Bag& a, const Bag& b, Combine combine) {
  double sum = 0;
  auto other = b.weights.begin();
  for (const auto& [term, weight] : a.weights) {
    while (other != b.weights.end() && other->first < term) ++other;
    if (other != b.weights.end() && other->first == term) sum += combine(weight, other->second);
  }
  return sum;
}

template <class MakeBag, class Compare>
ScoredPairs score_bags(std::vector<Pair> pairs, MakeBag make_bag, Compare compare) {
  std::unordered_map<uint32_t, Bag> bags;
  const auto bag_of = [&](uint32_t fragment) -> const Bag& {
    const auto [entry, is_new] = bags.try_emplace(fragment);
    if (is_new) entry->second = make_bag(fragment);
    return entry->second;
  };
  ScoredPairs scored{std::move(pairs), {}};
  for (const Pair& pair : scored.pairs) {
    const Bag& a = bag_of(pair.a);
    const Bag& b = bag_of(pair.b);
    scored.scores.push_back(a.size == 0 || b.size == 0 ? 0 : static_cast<float>(compare(a, b)));
  }
  return scored;
}

std::vector<uint32_t> tokens_of(const Dataset& data, uint32_t fragment) {
  return (*data.fragment(fragment))[static_cast<size_t>(View::ast)].tokens;
}

}  // namespace

ScoredPairs score_by_token_overlap(const Dataset& data, std::vector<Pair> pairs) {
  return score_bags(
      std::move(pairs), [&](uint32_t fragment) { return count(tokens_of(data, fragment)); },
      [](const Bag& a, const Bag& b) {
        return sum_over_shared(a, b, std::ranges::min) / std::max(a.size, b.size);
      });
}

TfIdf::TfIdf(const Dataset& data, const std::vector<uint32_t>& corpus) : data_(data) {
  StringTable terms;
  for (const std::string& text : data.strings()) {
    std::vector<uint32_t>& own = terms_of_string_.emplace_back();
    for (const std::string& piece : split_sub_tokens(text)) own.push_back(terms.add(piece));
  }
  std::vector<double> holders(terms.strings().size());
  for (const uint32_t fragment : corpus) {
    for (const auto& entry : count(terms_of(fragment)).weights) ++holders[entry.first];
  }
  const auto fragments = static_cast<double>(corpus.size());
  for (const double n : holders) rarity_.push_back(1 + std::log((1 + fragments) / (1 + n)));
}

std::vector<uint32_t> TfIdf::terms_of(uint32_t fragment) const {
  std::vector<uint32_t> terms;
  for (const uint32_t token : tokens_of(data_, fragment))
    terms.insert(terms.end(), terms_of_string_[token].begin(), terms_of_string_[token].end());
  return terms;
}

ScoredPairs TfIdf::score(std::vector<Pair> pairs) const {
  const auto weigh = [&](uint32_t fragment) {
    Bag bag = count(terms_of(fragment));
    for (auto& [term, weight] : bag.weights) weight = (1 + std::log(weight)) * rarity_[term];
    bag.size = std::sqrt(sum_over_shared(bag, bag, std::multiplies()));
    return bag;
  };
  return score_bags(std::move(pairs), weigh, [](const Bag& a, const Bag& b) {
    return sum_over_shared(a, b, std::multiplies()) / (a.size * b.size);
  });
}

}  // namespace magnet
