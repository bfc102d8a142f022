#include "scan/search.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "base/error.h"
#include "scan/reader.h"
#include "scan/session.h"
#include "scan/shape.h"

namespace magnet::scan {
namespace {

// By embedding and again by syntax, for the whole model to score.
constexpr size_t kSearchCandidates = 50;

std::vector<Hit> rate_by_model(const Function& query, bool is_in_tree, const Copies& functions,
                               size_t count, const Options& options, Session& session) {
  // What concerns the query stays out of the cache, which then need not be written again. But a
  // query from the tree is one of the functions of any other search.
  if (is_in_tree) session.appraiser->embed({&query});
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
  if (own.scores_by_cosine()) return by_embedding;
  std::vector<Hit> by_syntax = rate_by_syntax(query, drawn, at::get_num_threads());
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

std::vector<Hit> search_tree(const Snippet& snippet, size_t top, const Options& options,
                             World& world, Result& read) {
  const Query query(snippet);
  const Function& wanted = query.function();
  std::vector<Hit> hits;
  work_on_trees(options, world, read, [&](Session& session) {
    const bool has_model = session.model != nullptr;
    if (has_model && !reads_functions(*session.model, snippet.language)) {
      throw InputError("the model cannot read functions in {}: search with a MAGNET model",
                       front_end(snippet.language).title);
    }
    if (has_model && !session.appraiser->scores_by_cosine() &&
        wanted.definition->syntax_nodes > options.max_nodes) {
      throw InputError("{} has more than {} syntax nodes (--max-nodes): name a function in it",
                       snippet.name, options.max_nodes);
    }
    const Copies functions = query.others_in(read.inventory, options);
    read.compared = functions.size();
    const bool is_in_tree =
        std::ranges::count(read.inventory.functions, wanted.key(), &Function::key) > 0;
    hits = has_model ? rate_by_model(wanted, is_in_tree, functions,
                                     std::max(top, kSearchCandidates), options, session)
                     : rate_by_syntax(wanted, functions, at::get_num_threads());
  });
  keep_best(hits, top);
  return hits;
}

}  // namespace magnet::scan
