#include "scan/appraiser.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/parallel_for.h"
#include "base/progress.h"
#include "data/fragment_list.h"
#include "eval/scoring.h"
#include "scan/reader.h"
#include "scan/shape.h"

namespace magnet::scan {
namespace {

// Parsed functions are large until their strings are numbered.
constexpr size_t kDrawnAtOnce = 512;
// The cache gets results in portions, so that a stopped scan loses one at most. Each portion of
// pairs encodes its functions again.
constexpr size_t kEmbeddedAtOnce = 4096;
constexpr size_t kScoredAtOnce = size_t{1} << 17;

template <class Element, class Work>
void in_portions(const std::vector<Element>& all, size_t size, Work work) {
  for (size_t first = 0; first < all.size(); first += size) {
    work(std::span(all).subspan(first, std::min(size, all.size() - first)));
  }
}

// A score must not depend on which of the two asked for the other.
FunctionPair in_key_order(FunctionPair pair) {
  if (pair.second->key() < pair.first->key()) std::swap(pair.first, pair.second);
  return pair;
}

const KnownScore* find_score(const std::vector<KnownScore>& scores, const FunctionPair& pair) {
  const auto keys = [](const KnownScore& known) { return std::pair(known.a, known.b); };
  const std::pair wanted(pair.first->key(), pair.second->key());
  const auto found = std::ranges::lower_bound(scores, wanted, {}, keys);
  return found != scores.end() && keys(*found) == wanted ? &*found : nullptr;
}

}  // namespace

bool Appraiser::reads(Language language) const {
  return reads_functions(model_, language);
}

std::vector<std::span<const float>> Appraiser::embed(
    const std::vector<const Function*>& functions) {
  std::vector<const Function*> missing = functions;
  std::unordered_set<uint64_t> listed;
  std::erase_if(missing, [&](const Function* one) {
    return cache_.vectors.contains(one->key()) || !listed.insert(one->key()).second;
  });
  // A model that matches pairs will need the graphs again.
  if (!scores_by_cosine()) draw(missing);
  in_portions(missing, kEmbeddedAtOnce, [&](auto portion) {
    draw({portion.begin(), portion.end()});
    add_vectors(portion);
  });
  std::vector<std::span<const float>> vectors;
  vectors.reserve(functions.size());
  for (const Function* function : functions)
    vectors.emplace_back(cache_.vectors.at(function->key()));
  return vectors;
}

void Appraiser::add_vectors(std::span<const Function* const> missing) {
  std::map<uint32_t, uint64_t> key_of;
  for (const Function* function : missing) {
    const uint32_t fragment = fragment_of_.at(function->key());
    if (graphs_->node_count(fragment, View::ast) == 0) {
      cache_.vectors[function->key()] = {};
      continue;
    }
    key_of[fragment] = function->key();
    if (has_embedding()) continue;
    cache_.vectors[function->key()] = shape_of(function->definition->signature);
  }
  embedded_ += key_of.size();
  if (!has_embedding()) return;

  std::vector<uint32_t> fragments;
  fragments.reserve(key_of.size());
  for (const auto& entry : key_of) fragments.push_back(entry.first);
  const at::Tensor vectors = embed_fragments(*model_.detector.model, packer(), fragments,
                                             "functions", model_.runtime, scoring_)
                                 .vectors;
  const auto* next = vectors.const_data_ptr<float>();
  for (const auto& entry : key_of) {
    cache_.vectors[entry.second].assign(next, next + vectors.size(1));
    next += vectors.size(1);
  }
}

std::vector<float> Appraiser::score(const std::vector<FunctionPair>& pairs) {
  if (scores_by_cosine()) return cosines_of(pairs);
  std::vector<FunctionPair> missing;
  std::vector<const Function*> named;
  for (const FunctionPair& pair : pairs) {
    if (find_score(cache_.scores, in_key_order(pair)) != nullptr) continue;
    missing.push_back(in_key_order(pair));
    named.insert(named.end(), {pair.first, pair.second});
  }
  draw(std::move(named));
  in_portions(missing, kScoredAtOnce, [&](auto portion) { add_scores(portion); });
  std::vector<float> scores;
  scores.reserve(pairs.size());
  for (const FunctionPair& pair : pairs) {
    scores.push_back(find_score(cache_.scores, in_key_order(pair))->score);
  }
  return scores;
}

std::vector<float> Appraiser::cosines_of(const std::vector<FunctionPair>& pairs) const {
  std::vector<float> cosines;
  cosines.reserve(pairs.size());
  for (const auto& [a, b] : pairs) {
    cosines.push_back(cosine_of(cache_.vectors.at(a->key()), cache_.vectors.at(b->key())));
  }
  return cosines;
}

void Appraiser::add_scores(std::span<const FunctionPair> missing) {
  std::vector<Pair> listed;
  listed.reserve(missing.size());
  for (const auto& [a, b] : missing) {
    listed.push_back({fragment_of_.at(a->key()), fragment_of_.at(b->key())});
  }
  const ScoredPairs scored = score_pairs(*model_.detector.model, packer(), std::move(listed),
                                         "neighbours", model_.runtime, scoring_);
  for (size_t i = 0; i < missing.size(); ++i) {
    cache_.scores.push_back({missing[i].first->key(), missing[i].second->key(), scored.scores[i]});
  }
  std::ranges::sort(cache_.scores);
  scored_ += missing.size();
}

void Appraiser::draw(std::vector<const Function*> functions) {
  const auto is_drawn = [&](const Function* one) { return fragment_of_.contains(one->key()); };
  if (std::ranges::all_of(functions, is_drawn)) return;
  graphs_.reset();
  fragment_of_.clear();
  std::erase_if(functions, [&](const Function* one) {
    return !fragment_of_.emplace(one->key(), fragment_of_.size()).second;
  });

  FragmentList list;
  Progress progress("graphs", functions.size());
  for (size_t first = 0; first < functions.size(); first += kDrawnAtOnce) {
    std::vector<ParsedFragment> parsed(std::min(kDrawnAtOnce, functions.size() - first));
    parallel_for(parsed.size(), at::get_num_threads(), [&](size_t i) {
      const Function& function = *functions[first + i];
      GraphOptions options = graph_options_for(model_, function.language);
      // The scan has applied its own limits.
      options.max_source_bytes = options.max_ast_nodes = SIZE_MAX;
      parsed[i] = parse_fragment(function.definition->code, options);
    });
    for (const ParsedFragment& fragment : parsed) list.add(fragment);
    progress.advance(parsed.size());
  }
  graphs_.emplace(std::move(list));
}

Packer Appraiser::packer() const {
  return {*graphs_, model_.detector.vocabulary, model_.detector.config->inputs()};
}

}  // namespace magnet::scan
