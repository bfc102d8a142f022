#include "scan/matches.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/parallel_for.h"
#include "base/random.h"
#include "eval/metrics.h"
#include "scan/likeness.h"
#include "scan/neighbours.h"
#include "scan/shape.h"

namespace magnet::scan {
namespace {

using Vectors = std::vector<std::span<const float>>;  // by set; empty for one that has none

void note_only_copies(const Copies& set, const std::string& cause, std::vector<Notice>& skipped) {
  for (const Function* one : set) {
    skipped.push_back({one->file, one->stretch.start,
                       fmt::format("{} {}, so only its copies are found", one->name, cause)});
  }
}

std::string too_many_nodes(const Options& options) {
  return fmt::format("has more than {} syntax nodes (--max-nodes)", options.max_nodes);
}

Vectors embed_sets(const std::vector<Copies>& sets, const Options& options, Appraiser& appraiser,
                   std::vector<Notice>& skipped) {
  const auto fits = [&](const Copies& set) {
    return appraiser.reads(set[0]->language) &&
           set[0]->definition->syntax_nodes <= options.max_nodes;
  };
  std::vector<const Function*> asked;
  for (const Copies& set : sets) {
    if (fits(set)) asked.push_back(set[0]);
  }
  const Vectors answers = appraiser.embed(asked);
  auto next = answers.begin();
  Vectors vectors;
  for (const Copies& set : sets) {
    if (!vectors.emplace_back(fits(set) ? *next++ : std::span<const float>()).empty()) continue;
    if (!appraiser.reads(set[0]->language)) continue;  // one warning covers them all
    note_only_copies(set, fits(set) ? "has no graphs apart from its file" : too_many_nodes(options),
                     skipped);
  }
  return vectors;
}

// The sets of one family of languages that have a member in one tree.
struct Pool {
  Pool(const std::vector<Copies>& all, const Vectors& vectors, Language family, uint32_t tree) {
    const auto in_tree = [&](const Function* one) { return one->file->tree == tree; };
    std::vector<float> values;
    for (uint32_t set = 0; set < all.size(); ++set) {
      if (vectors[set].empty() || all[set][0]->family() != family ||
          std::ranges::none_of(all[set], in_tree)) {
        continue;
      }
      sets.push_back(set);
      values.insert(values.end(), vectors[set].begin(), vectors[set].end());
    }
    if (!sets.empty()) rows = at::tensor(values).view({std::ssize(sets), -1});
  }

  std::vector<uint32_t> sets;
  at::Tensor rows;
};

void add_candidates(const Pool& queries, const Pool& targets, const Options& options,
                    Communicator& ranks, std::vector<Match>& candidates) {
  if (queries.sets.empty() || targets.sets.empty()) return;
  // One more, since a set may find itself.
  const at::Tensor nearest =
      nearest_rows(queries.rows, targets.rows, options.neighbours + 1, options.exact_up_to, ranks);
  const auto rows = nearest.accessor<int64_t, 2>();
  for (int64_t query = 0; query < rows.size(0); ++query) {
    const uint32_t own = queries.sets[query];
    int64_t taken = 0;
    for (int64_t place = 0; place < rows.size(1) && taken < options.neighbours; ++place) {
      if (rows[query][place] < 0) continue;
      const uint32_t other = targets.sets[rows[query][place]];
      if (other == own) continue;
      candidates.push_back({std::min(own, other), std::max(own, other)});
      ++taken;
    }
  }
}

void add_neighbours(const std::vector<Copies>& sets, const Vectors& vectors, const Options& options,
                    Communicator& ranks, std::vector<Match>& candidates) {
  std::set<Language> families;
  for (const Copies& set : sets) families.insert(set[0]->family());
  for (const Language family : families) {
    const Pool first(sets, vectors, family, 0);
    if (options.trees.size() == 1) {
      add_candidates(first, first, options, ranks, candidates);
    } else {
      const Pool second(sets, vectors, family, 1);
      add_candidates(first, second, options, ranks, candidates);
      add_candidates(second, first, options, ranks, candidates);
    }
  }
}

// Of all but the first line, which holds annotations, modifiers and parameters.
uint64_t body_hash_of(const Function& function) {
  const std::vector<uint32_t>& lines = function.definition->signature.lines;
  return std::accumulate(lines.begin() + std::min<size_t>(1, lines.size()), lines.end(),
                         static_cast<uint64_t>(function.family()), mix);
}

// A long head can hide an equal body from the search for neighbours.
void add_equal_bodies(const std::vector<Copies>& sets, const Vectors& vectors,
                      std::vector<Match>& candidates) {
  std::map<uint64_t, uint32_t> first_with;
  for (uint32_t set = 0; set < sets.size(); ++set) {
    if (vectors[set].empty()) continue;
    const uint32_t first = first_with.try_emplace(body_hash_of(*sets[set][0]), set).first->second;
    if (first != set) candidates.push_back({first, set});
  }
}

// An embedding says what a function does, and one foreign statement can move it far. So near misses
// are also sought by their shape.
std::vector<Match> find_candidates(const std::vector<Copies>& sets, const Vectors& vectors,
                                   bool are_embeddings, const Options& options,
                                   Communicator& ranks) {
  std::vector<Match> candidates;
  add_neighbours(sets, vectors, options, ranks, candidates);
  add_equal_bodies(sets, vectors, candidates);
  if (are_embeddings) {
    std::vector<std::vector<float>> shapes(sets.size());
    parallel_for(sets.size(), at::get_num_threads(), [&](size_t set) {
      if (!vectors[set].empty()) shapes[set] = shape_of(sets[set][0]->definition->signature);
    });
    add_neighbours(sets, {shapes.begin(), shapes.end()}, options, ranks, candidates);
  }
  const auto ends = [](const Match& match) { return std::pair(match.a, match.b); };
  std::ranges::sort(candidates, {}, ends);
  candidates.erase(std::ranges::unique(candidates, {}, ends).begin(), candidates.end());
  return candidates;
}

bool only_adds_a_prefix(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b) {
  const auto [left_a, left_b] = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  return left_a == a.rend() || left_b == b.rend();
}

// Then it was copied, whatever a model makes of the change.
bool is_plain_copy(const Function& a, const Function& b, CloneType type) {
  if (type > CloneType::st3) return false;
  return only_adds_a_prefix(a.definition->signature.tokens, b.definition->signature.tokens) ||
         share_of_names(*a.definition, *b.definition) >= 0.5 ||
         StepBag(a).likeness(StepBag(b)) >= kCopyLikeness;
}

// A function gets none with one that lies within it, or within a copy of it.
void give_types(const std::vector<Copies>& sets, std::vector<Match>& matches) {
  const auto nested = Kinship(sets, {}, CloneType::t2).nested_sets();
  parallel_for(matches.size(), at::get_num_threads(), [&](size_t i) {
    Match& match = matches[i];
    match.type = nested.contains({match.a, match.b})
                     ? CloneType::none
                     : classify_clone(sets[match.a][0]->definition->signature,
                                      sets[match.b][0]->definition->signature);
  });
}

}  // namespace

std::vector<Match> find_matches(const std::vector<Copies>& sets, const Options& options,
                                const Thresholds& thresholds, Appraiser& appraiser,
                                Communicator& ranks, std::vector<Notice>& skipped) {
  if (options.weakest <= CloneType::t2) return {};
  const Vectors vectors = embed_sets(sets, options, appraiser, skipped);
  std::vector<Match> matches =
      find_candidates(sets, vectors, appraiser.has_embedding(), options, ranks);
  give_types(sets, matches);
  // Nearly all candidates are weak, and far from the score that they would need.
  std::erase_if(matches, [&](const Match& match) {
    if (match.type > options.weakest) return true;
    if (match.type <= CloneType::st3 || !appraiser.has_embedding()) return false;
    const std::span<const float> a = vectors[match.a], b = vectors[match.b];
    const float cosine = std::transform_reduce(a.begin(), a.end(), b.begin(), 0.F);
    return cosine < thresholds.weak - options.cosine_slack;
  });

  std::vector<FunctionPair> pairs;
  pairs.reserve(matches.size());
  for (const Match& match : matches) pairs.emplace_back(sets[match.a][0], sets[match.b][0]);
  const std::vector<float> scores = appraiser.score(pairs);
  for (size_t i = 0; i < matches.size(); ++i) matches[i].score = scores[i];
  std::erase_if(matches, [&](const Match& match) {
    if (is_reported(match.score, thresholds.of(match.type))) return false;
    return options.threshold || !is_plain_copy(*sets[match.a][0], *sets[match.b][0], match.type);
  });
  return matches;
}

std::vector<Match> find_plain_matches(const std::vector<Copies>& sets, const Options& options,
                                      Communicator& ranks, std::vector<Notice>& skipped) {
  if (options.weakest <= CloneType::t2) return {};
  std::vector<std::vector<float>> shapes(sets.size());
  parallel_for(sets.size(), at::get_num_threads(), [&](size_t set) {
    const Definition& definition = *sets[set][0]->definition;
    if (definition.syntax_nodes <= options.max_nodes) shapes[set] = shape_of(definition.signature);
  });
  for (size_t set = 0; set < sets.size(); ++set) {
    if (shapes[set].empty()) note_only_copies(sets[set], too_many_nodes(options), skipped);
  }
  std::vector<Match> matches = find_candidates(sets, {shapes.begin(), shapes.end()},
                                               /*are_embeddings=*/false, options, ranks);
  give_types(sets, matches);
  std::erase_if(matches, [&](const Match& match) {
    return match.type > options.weakest ||
           !is_plain_copy(*sets[match.a][0], *sets[match.b][0], match.type);
  });
  for (Match& match : matches) {
    match.score = StepBag(*sets[match.a][0]).likeness(StepBag(*sets[match.b][0]));
  }
  return matches;
}

}  // namespace magnet::scan
