#include "eval/side_by_side.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/log.h"
#include "data/reading_differences.h"
#include "data/store/shards.h"
#include "eval/analysis.h"
#include "eval/class_pairs.h"
#include "eval/judge.h"
#include "eval/loaded_model.h"
#include "eval/paired_test.h"

namespace magnet {
namespace {

struct Entry {
  std::string name;
  std::string architecture;
  std::string data_fingerprint;
  uint64_t listed_pairs = 0;  // whether or not it could score them
  Verdicts verdicts = {};     // on fragments that are numbered by id, alike in all entries
};

std::string architecture_of(const ModelFile& file) {
  const std::shared_ptr<ModelConfig> config = file.config();
  Schema schema;
  config->declare(schema);
  return schema.values().at("model.name");
}

Entry score_entrant(const Entrant& entrant, const SideBySideRequest& request, World& world,
                    StringTable& ids, std::vector<std::string>& caveats) {
  const ModelFile file(entrant.model);
  const Provenance provenance = file.provenance();
  Dataset data(entrant.data);
  data.require(file.config()->inputs().views);
  const SplitInfo& split = data.split(request.split);
  if (!request.tune_on.empty()) require_both_labels(data, request.tune_on);
  Entry entry{entrant.model, architecture_of(file), data.fingerprint()};
  warn_of_other_reading(provenance.reading, entry.name, data.reading(), entrant.data.string(),
                        "the figures may suffer");
  const bool is_own_data = provenance.data_fingerprint == data.fingerprint();
  if (!is_own_data && request.tune_on.empty()) {
    caveats.push_back(fmt::format(
        "{} has its threshold from another data set; --tune-on chooses one here.", entry.name));
  }
  if (is_own_data &&
      (split.name == provenance.training_split || split.name == provenance.validation_split)) {
    caveats.push_back(fmt::format("Split {} shaped {}, and flatters it.", split.name, entry.name));
  }

  const LoadedModel loaded(file, world, request.runtime);
  const Packer packer(data, loaded.detector.vocabulary, loaded.detector.config->inputs());
  Judge judge(*loaded.detector.model, packer, loaded.runtime, request.scoring, {}, {});
  entry.verdicts.scored = judge.scores(split.name);
  entry.verdicts.threshold =
      request.tune_on.empty() ? loaded.threshold : best_threshold(judge.scores(request.tune_on));
  loaded.runtime.finish_collectives();
  for (Pair& pair : entry.verdicts.scored.pairs) {
    pair.a = ids.add(data.fragment_id(pair.a));
    pair.b = ids.add(data.fragment_id(pair.b));
  }
  entry.listed_pairs = entry.verdicts.scored.pairs.size() + split.lost_pairs;
  return entry;
}

uint64_t identity_of(const Pair& pair) {
  return uint64_t{pair.a} << 33 | uint64_t{pair.b} << 1 | (pair.clone ? 1 : 0);
}

// Leaves all with those pairs of the first that every one has, under the same label.
void keep_shared_pairs(std::vector<Entry>& entries) {
  const std::vector<Pair> listed = entries.front().verdicts.scored.pairs;
  const auto is_alike = [&](const Entry& entry) { return entry.verdicts.scored.pairs == listed; };
  if (std::ranges::all_of(entries, is_alike)) return;
  std::vector<std::unordered_map<uint64_t, float>> scores;
  for (Entry& entry : entries) {
    const ScoredPairs own = std::exchange(entry.verdicts.scored, {});
    auto& known = scores.emplace_back();
    for (size_t i = 0; i < own.pairs.size(); ++i) known[identity_of(own.pairs[i])] = own.scores[i];
  }
  for (const Pair& pair : listed) {
    const uint64_t identity = identity_of(pair);
    if (!std::ranges::all_of(scores, [&](const auto& known) { return known.contains(identity); }))
      continue;
    for (size_t i = 0; i < entries.size(); ++i) {
      entries[i].verdicts.scored.pairs.push_back(pair);
      entries[i].verdicts.scored.scores.push_back(scores[i].at(identity));
    }
  }
}

nlohmann::ordered_json describe_entry(const Entry& entry, const std::string& split) {
  using Object = nlohmann::ordered_json;
  const auto& [scored, threshold] = entry.verdicts;
  const Metrics metrics = measure(scored, threshold);
  const uint64_t left_out = entry.listed_pairs - std::min(entry.listed_pairs, metrics.pairs());
  const bool has_others = metrics.fp + metrics.tn > 0;
  Object json = {{"name", entry.name}, {"model", entry.architecture}};
  json.update(Report{split, metrics, left_out}.to_json());
  json["average_precision"] = has_others ? Object(average_precision(scored)) : Object();
  json["intervals"] = intervals(scored, threshold);
  json["pr_curve"] = has_others ? pr_curve(scored) : Object();
  json["against_first"] = nullptr;
  return json;
}

}  // namespace

nlohmann::ordered_json evaluate_side_by_side(const SideBySideRequest& request, World& world) {
  if (request.tune_on == request.split) {
    throw InputError("split {} cannot choose the threshold by which it is judged", request.split);
  }
  StringTable ids;
  std::vector<std::string> caveats;
  std::vector<Entry> entries;
  std::set<std::string> data_sets;
  for (const Entrant& entrant : request.entrants) {
    entries.push_back(score_entrant(entrant, request, world, ids, caveats));
    data_sets.insert(entries.back().data_fingerprint);
  }
  keep_shared_pairs(entries);
  const std::vector<Pair>& pairs = entries.front().verdicts.scored.pairs;
  if (std::ranges::none_of(pairs, &Pair::clone)) {
    throw InputError(
        "the runs share no clone in split {}, and so have no F1 to compare: name one data set with "
        "--data, or another --split",
        request.split);
  }
  if (data_sets.size() > 1) {
    caveats.emplace_back("The runs have different data sets, whose pairs were matched by id.");
  }

  auto runs = nlohmann::ordered_json::array();
  std::vector<Difference> differences;
  for (const Entry& entry : entries) {
    if (!runs.empty())
      differences.push_back(paired_difference(entries.front().verdicts, entry.verdicts));
    runs.push_back(describe_entry(entry, request.split));
    if (entry.listed_pairs <= pairs.size()) continue;
    caveats.push_back(fmt::format("Of the {} pairs of {}, only {} were scored by every run.",
                                  entry.listed_pairs, entry.name, pairs.size()));
  }
  correct_for_their_number(differences);
  for (size_t i = 0; i < differences.size(); ++i) {
    const Difference& difference = differences[i];
    runs[i + 1]["against_first"] = {{"f1", difference.f1},
                                    {"interval", difference.interval},
                                    {"p", difference.p},
                                    {"gained", difference.gained},
                                    {"lost", difference.lost}};
  }
  for (const std::string& caveat : caveats) log_warning("{}", caveat);
  return {{"split", request.split}, {"pairs", pairs.size()}, {"caveats", caveats}, {"runs", runs}};
}

}  // namespace magnet
