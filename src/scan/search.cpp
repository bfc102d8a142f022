#include "scan/search.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/parallel_for.h"
#include "graphs/syntax_tree.h"
#include "scan/reader.h"
#include "scan/session.h"
#include "scan/shape.h"

namespace magnet::scan {
namespace {

// By embedding and again by syntax, for the whole model to score.
constexpr size_t kSearchCandidates = 50;

// The one function of the snippet, or else all of its code.
Definition definition_of_query(const Snippet& query) {
  if (!front_end(query.language).has_source())
    throw InputError("{} is not source code", query.name);
  Definition whole;
  FileDefinitions all = find_definitions(
      query.code, {.language = query.language},
      [&](const SyntaxTree& tree, auto) { whole = definition_of("", tree.root()); });
  if (!has_graphs(all.status)) throw InputError("{}: {}", query.name, all.reason);
  if (whole.signature.tokens.empty()) throw InputError("{} has no code", query.name);
  const auto lies_in_first = [&](const Definition& one) { return one.end <= all.found[0].end; };
  if (all.found.empty() || !std::ranges::all_of(all.found, lies_in_first)) return whole;
  return std::move(all.found[0]);
}

float cosine_of(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.F);
}

// The mean of the shapes' cosine and the share of names in common.
std::vector<Hit> rate_by_syntax(const Definition& query, const Copies& functions) {
  const std::vector<float> shape = shape_of(query.signature);
  std::vector<Hit> hits(functions.size());
  parallel_for(functions.size(), at::get_num_threads(), [&](size_t i) {
    const Definition& other = *functions[i]->definition;
    const float cosine = std::clamp(cosine_of(shape, shape_of(other.signature)), 0.F, 1.F);
    hits[i] = {functions[i], static_cast<float>((cosine + share_of_names(query, other)) / 2)};
  });
  return hits;
}

void keep_best(std::vector<Hit>& hits, size_t count) {
  std::ranges::stable_sort(hits, std::greater(), &Hit::score);
  hits.resize(std::min(hits.size(), count));
}

std::vector<Hit> rate_by_model(const Function& query, const Copies& functions, size_t count,
                               const Options& options, Session& session) {
  // What concerns the query stays out of the cache, which then need not be written again.
  Cache scratch;
  Appraiser own(*session.model, options.scoring, scratch);
  const std::span<const float> vector = own.embed({&query})[0];
  if (vector.empty()) throw InputError("the query has no graphs apart from its file");

  const std::vector<std::span<const float>> vectors = session.appraiser->embed(functions);
  Copies drawn;
  std::vector<Hit> by_embedding;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (vectors[i].empty()) continue;
    drawn.push_back(functions[i]);
    by_embedding.push_back({functions[i], cosine_of(vector, vectors[i])});
  }
  std::vector<Hit> by_syntax = rate_by_syntax(*query.definition, drawn);
  std::vector<FunctionPair> pairs;
  std::set<const Function*> seen;
  for (std::vector<Hit>* nearest : {&by_syntax, &by_embedding}) {
    keep_best(*nearest, count);
    for (const Hit& hit : *nearest) {
      if (seen.insert(hit.function).second) pairs.emplace_back(&query, hit.function);
    }
  }
  const std::vector<float> scores = own.score(pairs);
  std::vector<Hit> hits;
  hits.reserve(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) hits.push_back({pairs[i].second, scores[i]});
  return hits;
}

}  // namespace

std::vector<Hit> search_tree(const Snippet& query, size_t top, const Options& options, World& world,
                             Result& read) {
  const Definition definition = definition_of_query(query);
  Function wanted;
  wanted.language = query.language;
  wanted.definition = &definition;
  const auto is_the_query = [&](const Function& function) {
    std::error_code unknown;
    return function.stretch.exact == definition.signature.exact_hash &&
           function.stretch.start == definition.start &&
           equivalent(options.trees[0] / function.file->path, query.file, unknown);
  };
  std::vector<Hit> hits;
  work_on_trees(options, world, read, [&](Session& session) {
    const bool has_model = session.model != nullptr;
    if (has_model && !reads_functions(*session.model, query.language)) {
      throw InputError("the model cannot read functions in {}: search with a MAGNET model",
                       front_end(query.language).title);
    }
    if (has_model && definition.syntax_nodes > options.max_nodes) {
      throw InputError("{} has more than {} syntax nodes (--max-nodes): name a function in it",
                       query.name, options.max_nodes);
    }
    Copies functions;
    for (const Function& one : read.inventory.functions) {
      const bool fits = !has_model || one.definition->syntax_nodes <= options.max_nodes;
      if (fits && one.family() == wanted.family() && has_minimum_size(*one.definition, options) &&
          !is_the_query(one)) {
        functions.push_back(&one);
      }
    }
    read.compared = functions.size();
    hits = has_model ? rate_by_model(wanted, functions, std::max(top, kSearchCandidates), options,
                                     session)
                     : rate_by_syntax(definition, functions);
  });
  keep_best(hits, top);
  return hits;
}

}  // namespace magnet::scan
