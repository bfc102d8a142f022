#include "api/pair_list.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "api/few_warnings.h"
#include "base/error.h"
#include "base/parallel_for.h"
#include "data/reading_differences.h"
#include "data/sources/pair_file.h"
#include "data/sources/text.h"
#include "data/store/shards.h"
#include "dist/activity.h"
#include "eval/scoring.h"

namespace magnet {
namespace {

// What a name of the list stands for.
struct Lookup {
  uint32_t number = 0;
  std::string fault = {};  // if nothing
};

// A header of other names than a and b cannot be told from a pair whose code is missing.
void refuse_unknown_header(const PairList& list, const std::vector<Lookup>& lookups) {
  if (list.has_header || list.pairs.size() < 2) return;
  const auto is_missing = [&](uint32_t name) { return !lookups[name].fault.empty(); };
  const Pair& first = list.pairs[0];
  const auto is_found = [](const Lookup& lookup) { return lookup.fault.empty(); };
  if (!is_missing(first.a) || !is_missing(first.b) || std::ranges::none_of(lookups, is_found))
    return;
  throw InputError(
      "{}: neither {} nor {} of the first row is found. If that is a header, call its columns a "
      "and b. If it is a pair, put such a header above it",
      list.path.string(), excerpt(list.names[first.a]), excerpt(list.names[first.b]));
}

// Has `score` score the pairs whose names were both found, by their numbers.
template <class Score>
std::vector<float> score_found(const PairList& list, const std::vector<Lookup>& lookups,
                               const BatchRequest& request, Score score) {
  refuse_unknown_header(list, lookups);
  FewWarnings warnings;
  for (const Lookup& lookup : lookups) {
    if (lookup.fault.empty()) continue;
    if (!request.skip_unreadable) {
      throw InputError("{}: {}. With --keep-going, such pairs get no score", list.path.string(),
                       lookup.fault);
    }
    warnings.add(lookup.fault);
  }
  warnings.sum_up("names cannot be scored");
  std::vector<size_t> places;
  std::vector<Pair> found;
  for (size_t i = 0; i < list.pairs.size(); ++i) {
    const Lookup &a = lookups[list.pairs[i].a], &b = lookups[list.pairs[i].b];
    if (!a.fault.empty() || !b.fault.empty()) continue;
    places.push_back(i);
    found.push_back({a.number, b.number});
  }
  std::vector<float> scores(list.pairs.size(), std::numeric_limits<float>::quiet_NaN());
  if (found.empty()) return scores;
  const std::vector<float> known = score(std::move(found));
  for (size_t i = 0; i < places.size(); ++i) scores[places[i]] = known[i];
  return scores;
}

}  // namespace

PairList read_pair_list(const std::filesystem::path& path) {
  PairList list{path, {}, {}};
  StringTable names;
  // With one label for all, the file needs none. With no fragments, every name comes as spelt.
  list.has_header = read_pair_file({path, /*all_clones=*/false}, FragmentTable(),
                                   /*skip_unknown=*/true, [&](const SourcePair& pair) {
                                     list.pairs.push_back({names.add(std::string(pair.a_name)),
                                                           names.add(std::string(pair.b_name))});
                                   });
  if (list.pairs.empty()) log_warning("{} lists no pairs", path.string());
  list.names = names.strings();
  return list;
}

std::vector<float> score_listed_ids(const LoadedModel& model, const PairList& list,
                                    const std::filesystem::path& data,
                                    const BatchRequest& request) {
  const Detector& detector = model.detector;
  const std::vector<View> views = detector.config->inputs().views;
  Dataset graphs(data);
  graphs.require(views);
  warn_of_other_reading(model.reading, "the model", graphs.reading(), data.string(),
                        "the scores may suffer");
  FragmentTable ids;
  for (uint32_t i = 0; i < graphs.fragment_count(); ++i) ids.add({graphs.fragment_id(i), {}, {}});
  std::vector<Lookup> lookups;
  for (const std::string& name : list.names) {
    const std::optional<uint32_t> number = ids.find(name);
    Lookup& lookup = lookups.emplace_back(Lookup{number.value_or(0)});
    const auto lacks = [&](View view) { return graphs.node_count(lookup.number, view) == 0; };
    if (!number) {
      lookup.fault = fmt::format("no fragment of {} has the id {}", data.string(), excerpt(name));
    } else if (std::ranges::any_of(views, lacks)) {
      lookup.fault =
          fmt::format("the fragment {} lacks a graph that the model reads", excerpt(name));
    }
  }
  const Packer packer(graphs, detector.vocabulary, detector.config->inputs());
  return score_found(list, lookups, request, [&](std::vector<Pair> pairs) {
    ScoredPairs scored = score_pairs(*detector.model, packer, std::move(pairs), "pairs",
                                     model.runtime, request.scoring);
    model.runtime.finish_collectives();
    return std::move(scored.scores);
  });
}

std::vector<float> score_listed_places(const LoadedModel& model, const Compiler& compiler,
                                       const PairList& list, const std::filesystem::path& root,
                                       const SourceOptions& source, const BatchRequest& request) {
  std::vector<scan::Snippet> read(list.names.size());
  std::vector<Lookup> lookups(list.names.size());
  std::map<std::string, std::vector<size_t>> names_by_file;
  for (size_t i = 0; i < list.names.size(); ++i) {
    if (list.names[i].empty()) {
      lookups[i].fault = "a row has an empty name";
    } else {
      names_by_file[scan::file_of_place(root / list.names[i])].push_back(i);
    }
    note_progress();
  }
  const std::vector<std::pair<std::string, std::vector<size_t>>> files(names_by_file.begin(),
                                                                       names_by_file.end());
  parallel_for(files.size(), at::get_num_threads(), [&](size_t which) {
    std::optional<scan::SnippetFile> file;
    for (const size_t i : files[which].second) {
      try {
        if (!file) file.emplace(files[which].first, source);
        read[i] = file->at(root / list.names[i]);
      } catch (const InputError& fault) {
        lookups[i].fault = fault.what();
      }
      note_progress();
    }
  });
  std::vector<scan::Snippet> snippets;
  for (size_t i = 0; i < read.size(); ++i) {
    if (!lookups[i].fault.empty()) continue;
    lookups[i].number = snippets.size();
    snippets.push_back(std::move(read[i]));
  }
  return score_found(list, lookups, request, [&](const std::vector<Pair>& pairs) {
    return score_snippets(model, compiler, snippets, pairs, request);
  });
}

}  // namespace magnet
