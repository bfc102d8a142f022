#include "scan/candidates.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/random.h"
#include "scan/neighbours.h"

namespace magnet::scan {
namespace {

// A kind of vector.
struct Space {
  const Vectors& vectors;
  bool holds_embeddings = false;
};

// The sets of one family of languages that have a member in one tree.
struct Pool {
  Pool(const std::vector<Copies>& all, const Space& space, Language family, uint32_t tree)
      : name(mix(mix(space.holds_embeddings ? 1 : 0, fmt::underlying(family)), tree)) {
    const auto in_tree = [&](const Function* one) { return one->file->tree == tree; };
    for (uint32_t set = 0; set < all.size(); ++set) {
      const Function& first = *all[set][0];
      if (space.vectors[set].empty() || first.family() != family ||
          std::ranges::none_of(all[set], in_tree)) {
        continue;
      }
      sets.push_back(set);
      sketches.add(space.holds_embeddings ? first.key() : first.stretch.shape, space.vectors[set]);
    }
  }

  uint64_t name;
  std::vector<uint32_t> sets;
  Sketches sketches;
};

// Of all but the first line, which holds annotations, modifiers and parameters.
uint64_t body_hash_of(const Function& function) {
  const std::vector<uint32_t>& lines = function.definition->signature.lines;
  return std::accumulate(lines.begin() + std::min<size_t>(1, lines.size()), lines.end(),
                         static_cast<uint64_t>(function.family()), mix);
}

class CandidateSearch {
 public:
  CandidateSearch(const std::vector<Copies>& sets, const Options& options, Session& session)
      : sets_(sets), options_(options), session_(session) {
    found_.nearest.resize(sets.size());
  }

  void add_neighbours(const Space& space) {
    std::set<Language> families;
    for (const Copies& set : sets_) families.insert(set[0]->family());
    for (const Language family : families) {
      const Pool first(sets_, space, family, 0);
      if (options_.trees.size() == 1) {
        add_nearest(first, first, space);
      } else {
        const Pool second(sets_, space, family, 1);
        add_nearest(first, second, space);
        add_nearest(second, first, space);
      }
    }
  }

  // A long head can hide an equal body from the search for neighbours.
  void add_equal_bodies(const Vectors& shapes) {
    std::map<uint64_t, uint32_t> first_with;
    for (uint32_t set = 0; set < sets_.size(); ++set) {
      if (shapes[set].empty()) continue;
      const uint32_t first =
          first_with.try_emplace(body_hash_of(*sets_[set][0]), set).first->second;
      if (first != set) found_.pairs.push_back({first, set});
    }
  }

  Candidates finish() && {
    std::erase_if(session_.cache.neighbours,
                  [&](const auto& entry) { return !tables_in_use_.contains(entry.first); });
    std::vector<Candidate>& pairs = found_.pairs;
    const auto ends = [](const Candidate& pair) { return uint64_t{pair.a} << 32 | pair.b; };
    // Of equal pairs, one that was found by embedding came first, and stays.
    std::ranges::stable_sort(pairs, {}, ends);
    pairs.erase(std::ranges::unique(pairs, {}, ends).begin(), pairs.end());
    return std::move(found_);
  }

 private:
  const NeighbourTable& updated_table(const Pool& queries, const Pool& targets, uint64_t model) {
    const uint64_t name = mix(mix(mix(queries.name, targets.name), model), options_.exact_up_to);
    tables_in_use_.insert(name);
    NeighbourTable& table = session_.cache.neighbours[name];
    // One more, since a set may find itself.
    NeighbourTable updated =
        find_nearest(queries.sketches, targets.sketches, options_.neighbours + 1,
                     options_.exact_up_to, table, session_.ranks);
    if (updated != table) session_.has_new_neighbours = true;
    return table = std::move(updated);
  }

  void add_nearest(const Pool& queries, const Pool& targets, const Space& space) {
    if (queries.sets.empty() || targets.sets.empty()) return;
    const NeighbourTable& table =
        updated_table(queries, targets, space.holds_embeddings ? session_.cache.model : 0);
    for (size_t query = 0; query < queries.sets.size(); ++query) {
      const uint32_t own = queries.sets[query];
      int64_t taken = 0;
      for (const auto [row, cosine] : neighbours_of(table, query)) {
        const uint32_t other = targets.sets[row];
        if (other == own || ++taken > options_.neighbours) continue;
        found_.pairs.push_back(
            {std::min(own, other), std::max(own, other), space.holds_embeddings ? cosine : -1});
        if (space.holds_embeddings) found_.nearest[own].push_back({cosine, other});
      }
    }
  }

  const std::vector<Copies>& sets_;
  const Options& options_;
  Session& session_;
  std::set<uint64_t> tables_in_use_;
  Candidates found_;
};

}  // namespace

Candidates find_candidates(const std::vector<Copies>& sets, const Vectors& shapes,
                           const Vectors& embeddings, const Options& options, Session& session) {
  CandidateSearch search(sets, options, session);
  if (!embeddings.empty()) search.add_neighbours({embeddings, /*holds_embeddings=*/true});
  search.add_neighbours({shapes});
  search.add_equal_bodies(shapes);
  return std::move(search).finish();
}

}  // namespace magnet::scan
