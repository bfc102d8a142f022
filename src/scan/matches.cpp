#include "scan/matches.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "base/parallel_for.h"
#include "eval/metrics.h"
#include "scan/candidates.h"
#include "scan/evidence.h"
#include "scan/shape.h"
#include "scan/weak_clones.h"

namespace magnet::scan {
namespace {

void note_only_copies(const Copies& set, const std::string& cause, std::vector<Notice>& skipped) {
  for (const Function* one : set) {
    skipped.push_back({one->file, one->stretch.start,
                       fmt::format("{} {}, so only its copies are found", one->name, cause)});
  }
}

// By set, and empty for one that is not to be compared.
std::vector<std::vector<float>> shapes_of_sets(const std::vector<Copies>& sets,
                                               const Options& options, const Appraiser* appraiser,
                                               std::vector<Notice>& skipped) {
  // One warning covers all functions in a language that the model cannot read.
  const auto is_read = [&](const Copies& set) {
    return appraiser == nullptr || appraiser->reads(set[0]->language);
  };
  std::vector<std::vector<float>> shapes(sets.size());
  parallel_for(sets.size(), at::get_num_threads(), [&](size_t set) {
    const Definition& definition = *sets[set][0]->definition;
    if (is_read(sets[set]) && definition.syntax_nodes <= options.max_nodes)
      shapes[set] = shape_of(definition.signature);
  });
  for (size_t set = 0; set < sets.size(); ++set) {
    if (!shapes[set].empty() || !is_read(sets[set])) continue;
    note_only_copies(sets[set],
                     fmt::format("has more than {} syntax nodes (--max-nodes)", options.max_nodes),
                     skipped);
  }
  return shapes;
}

Vectors embed_sets(const std::vector<Copies>& sets, const Vectors& shapes, Appraiser& appraiser,
                   std::vector<Notice>& skipped) {
  std::vector<const Function*> asked;
  std::vector<size_t> first_of(sets.size());
  for (size_t set = 0; set < sets.size(); ++set) {
    if (shapes[set].empty()) continue;
    first_of[set] = asked.size();
    // With the vectors of all members in the cache, a search needs no such model.
    asked.insert(asked.end(), sets[set].begin(),
                 appraiser.scores_by_cosine() ? sets[set].end() : sets[set].begin() + 1);
  }
  const Vectors answers = appraiser.embed(asked);
  Vectors vectors(sets.size());
  for (size_t set = 0; set < sets.size(); ++set) {
    if (shapes[set].empty()) continue;
    vectors[set] = answers[first_of[set]];
    if (vectors[set].empty())
      note_only_copies(sets[set], "has no graphs apart from its file", skipped);
  }
  return vectors;
}

// A function gets none with one that lies within it, or within a copy of it.
std::vector<Match> give_types(const std::vector<Copies>& sets,
                              const std::vector<Candidate>& candidates) {
  const auto nested = Kinship(sets, {}, CloneType::t2).nested_sets();
  std::vector<const CloneSignature*> signatures;
  signatures.reserve(sets.size());
  for (const Copies& set : sets) signatures.push_back(&set[0]->definition->signature);
  std::vector<Match> matches(candidates.size());
  parallel_for(matches.size(), at::get_num_threads(), [&](size_t i) {
    const uint32_t a = candidates[i].a, b = candidates[i].b;
    matches[i] = {
        a, b, 0,
        nested.contains({a, b}) ? CloneType::none : classify_clone(*signatures[a], *signatures[b])};
  });
  return matches;
}

// Takes the type from each MT3 or T4 pair that is no clone. The matches are the candidates'.
void weigh_weak_matches(const std::vector<Copies>& sets, const Vectors& vectors,
                        const Candidates& candidates, const Model& model,
                        std::vector<Match>& matches) {
  const WeakCloneJudge judge(sets, vectors, candidates, model.embedding_parts());
  parallel_for(matches.size(), at::get_num_threads(), [&](size_t i) {
    Match& match = matches[i];
    const bool is_weak = match.type == CloneType::mt3 || match.type == CloneType::t4;
    if (is_weak && (vectors[match.a].empty() || vectors[match.b].empty() ||
                    !judge.accepts(candidates.pairs[i], match.type))) {
      match.type = CloneType::none;
    }
  });
}

}  // namespace

std::vector<Match> find_matches(const std::vector<Copies>& sets, const Options& options,
                                const std::optional<Thresholds>& thresholds, Session& session,
                                std::vector<Notice>& skipped) {
  if (options.weakest <= CloneType::t2) return {};
  Appraiser* const appraiser = session.appraiser;
  const auto own_shapes = shapes_of_sets(sets, options, appraiser, skipped);
  const Vectors shapes(own_shapes.begin(), own_shapes.end());
  const Vectors vectors =
      appraiser != nullptr ? embed_sets(sets, shapes, *appraiser, skipped) : Vectors(sets.size());
  const bool has_embedding = appraiser != nullptr && appraiser->has_embedding();
  const Candidates candidates =
      find_candidates(sets, shapes, has_embedding ? vectors : Vectors(), options, session);
  std::vector<Match> matches = give_types(sets, candidates.pairs);
  if (thresholds && thresholds->weighs_neighbours && options.weakest > CloneType::st3)
    weigh_weak_matches(sets, vectors, candidates, *session.model->detector.model, matches);
  const auto is_scored = [&](const Match& match) {
    return !vectors[match.a].empty() && !vectors[match.b].empty();
  };
  // Nearly all candidates are weak, and far from the score that they would need.
  std::erase_if(matches, [&](const Match& match) {
    if (match.type > options.weakest) return true;
    if (match.type <= CloneType::st3) return false;
    return !is_scored(match) || (has_embedding && cosine_of(vectors[match.a], vectors[match.b]) <
                                                      thresholds->weak - options.cosine_slack);
  });

  std::vector<FunctionPair> pairs;
  for (const Match& match : matches) {
    if (is_scored(match)) pairs.emplace_back(sets[match.a][0], sets[match.b][0]);
  }
  const std::vector<float> scores = pairs.empty() ? std::vector<float>() : appraiser->score(pairs);
  auto next_score = scores.begin();
  std::vector<Match> clones;
  for (Match& match : matches) {
    const Evidence evidence(sets[match.a], sets[match.b]);
    match.score = is_scored(match) ? *next_score++ : static_cast<float>(evidence.likeness);
    if ((is_scored(match) && is_reported(match.score, thresholds->of(match.type))) ||
        (match.type <= CloneType::st3 && !options.threshold && evidence.shows_a_plain_copy())) {
      clones.push_back(match);
    }
  }
  return clones;
}

}  // namespace magnet::scan
