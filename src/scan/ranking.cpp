#include "scan/ranking.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel_for.h"
#include "graphs/syntax_tree.h"
#include "scan/likeness.h"
#include "scan/mapped_file.h"
#include "scan/shape.h"
#include "scan/source_tree.h"

namespace magnet::scan {
namespace {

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

bool vectors_stand_for_model(const Cache& cache, const Options& options) {
  return runs_as_by_default(options.runtime) && is_regular_file(options.model) &&
         cache.cosine_model_file == hash_bytes(MappedFile(options.model).bytes());
}

// A search must warn of any other.
bool has_only_known_languages(const Inventory& inventory, const Cache& cache) {
  return std::ranges::all_of(inventory.scanned, [&](const ScannedFile& file) {
    return file.functions.empty() || std::ranges::count(cache.cosine_languages, file.language) > 0;
  });
}

std::optional<std::vector<Hit>> rate_by_known_vectors(const Function& query,
                                                      const Copies& functions, const Cache& cache) {
  const auto wanted = cache.vectors.find(query.key());
  if (wanted == cache.vectors.end() || wanted->second.empty()) return std::nullopt;
  std::vector<Hit> hits;
  for (const Function* function : functions) {
    const auto known = cache.vectors.find(function->key());
    if (known == cache.vectors.end()) return std::nullopt;
    if (!known->second.empty())
      hits.push_back({function, cosine_of(wanted->second, known->second)});
  }
  return hits;
}

}  // namespace

Query::Query(const Snippet& snippet)
    : file_(snippet.file), definition_(definition_of_query(snippet)) {
  function_.language = snippet.language;
  function_.definition = &definition_;
}

Copies Query::others_in(const Inventory& inventory, const Options& options) const {
  const auto is_the_query = [&](const Function& one) {
    std::error_code unknown;
    return one.stretch.exact == definition_.signature.exact_hash &&
           one.stretch.start == definition_.start &&
           equivalent(options.trees[0] / one.file->path, file_, unknown);
  };
  std::set<const Function*> overlapping;  // the query, and what lies around it or within it
  for (const Function& one : inventory.functions) {
    for (const Function* outer = &one; outer != nullptr; outer = outer->owner) {
      if (!is_the_query(*outer)) continue;
      for (const Function* at = &one; at != nullptr; at = at->owner) overlapping.insert(at);
    }
  }
  Copies others;
  for (const Function& one : inventory.functions) {
    const bool fits = options.model.empty() || one.definition->syntax_nodes <= options.max_nodes;
    if (fits && one.family() == function_.family() && has_minimum_size(*one.definition, options) &&
        !overlapping.contains(&one)) {
      others.push_back(&one);
    }
  }
  return others;
}

std::vector<Hit> rate_by_syntax(const Function& query, const Copies& functions, size_t threads) {
  const Definition& wanted = *query.definition;
  const std::vector<float> shape = shape_of(wanted.signature);
  std::vector<Hit> hits(functions.size());
  parallel_for(functions.size(), threads, [&](size_t i) {
    const Definition& other = *functions[i]->definition;
    const float cosine = std::max(cosine_of(shape, shape_of(other.signature)), 0.F);
    hits[i] = {functions[i], static_cast<float>((cosine + share_of_names(wanted, other)) / 2)};
  });
  return hits;
}

void keep_best(std::vector<Hit>& hits, size_t count) {
  std::ranges::stable_sort(hits, std::greater(), &Hit::score);
  hits.resize(std::min(hits.size(), count));
}

std::optional<std::vector<Hit>> search_cache(const Snippet& snippet, size_t top,
                                             const Options& options, Result& read) {
  const bool has_model = !options.model.empty();
  SoloCommunicator alone;
  read.cache = load_cache(options.cache, alone);
  if (read.cache.files.empty() || (has_model && !vectors_stand_for_model(read.cache, options)))
    return std::nullopt;
  const Query query(snippet);
  if (has_model && (query.function().definition->syntax_nodes > options.max_nodes ||
                    !read.cache.vectors.contains(query.function().key()))) {
    return std::nullopt;
  }
  read.model = options.model;
  read.trees = options.trees;
  read.files = list_sources(options);
  std::optional<Inventory> inventory = recall_inventory(read.files, options, read.cache);
  if (!inventory || (has_model && !has_only_known_languages(*inventory, read.cache)))
    return std::nullopt;
  read.inventory = std::move(*inventory);
  read.warnings = warn_of_files(read.inventory);
  const Copies functions = query.others_in(read.inventory, options);
  read.compared = functions.size();
  auto hits = has_model ? rate_by_known_vectors(query.function(), functions, read.cache)
                        : rate_by_syntax(query.function(), functions, 1);
  if (hits) keep_best(*hits, top);
  return hits;
}

}  // namespace magnet::scan
