#include "scan/scan.h"

#include <ATen/Parallel.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/files.h"
#include "base/hash.h"
#include "base/log.h"
#include "graphs/source_file.h"
#include "scan/matches.h"
#include "scan/reader.h"
#include "scan/source_tree.h"

namespace magnet::scan {
namespace {

// Of the way from the model's own threshold to 1.
constexpr double kWeakStrictness = 0.995;

// The first rank walks, so that all work on the same list even if the trees change.
std::vector<SourceFile> agreed_sources(const Options& options, Communicator& ranks) {
  nlohmann::json listed = nlohmann::json::array();
  if (ranks.rank() == 0) {
    const TreeListing listing = list_sources(options);
    for (const std::string& pattern : listing.idle_excludes) {
      log_warning("--exclude {:?} matches nothing", pattern);
    }
    for (const auto& [tree, path, fault] : listing.files) listed.push_back({tree, path, fault});
  }
  std::vector<uint8_t> bytes = nlohmann::json::to_msgpack(listed);
  broadcast_all(ranks, bytes, 0);
  std::vector<SourceFile> files;
  for (const auto& file : nlohmann::json::from_msgpack(bytes)) {
    files.push_back({file[0], file[1], file[2]});
  }
  return files;
}

void forget_other_models(const ModelFile& file, const Runtime& runtime, Cache& cache) {
  const Placement& placement = runtime.placement();
  const uint64_t model = hash_bytes(
      precision_name(placement.activations),
      hash_bytes(read_file(file.path()), static_cast<uint64_t>(placement.device.type())));
  if (std::exchange(cache.model, model) == model) return;
  cache.vectors.clear();
  cache.scores.clear();
}

void forget_absent_functions(const std::deque<Function>& present, Cache& cache) {
  std::unordered_set<uint64_t> keys;
  for (const Function& function : present) keys.insert(function.key());
  std::erase_if(cache.vectors, [&](const auto& entry) { return !keys.contains(entry.first); });
  std::erase_if(cache.scores, [&](const KnownScore& known) {
    return !keys.contains(known.a) || !keys.contains(known.b);
  });
}

Thresholds choose_thresholds(const Options& options, double own) {
  const double near = options.threshold.value_or(own);
  return {near, options.weak_threshold.value_or(near + kWeakStrictness * (1 - near))};
}

}  // namespace

Result scan_trees(const Options& options, World& world) {
  Communicator& ranks = world.communicator();
  const ModelFile file(options.model);
  Result result;
  result.trees = options.trees;
  result.encoding = options.encoding;
  result.files = agreed_sources(options, ranks);
  result.cache = load_cache(options.cache, ranks);
  const LoadedModel model(file, world, options.runtime);
  forget_other_models(file, model.runtime, result.cache);
  result.thresholds = choose_thresholds(options, model.threshold);

  Inventory& inventory = result.inventory;
  inventory = take_inventory(result.files, options, result.cache, ranks, at::get_num_threads());
  forget_absent_functions(inventory.functions, result.cache);
  std::set<Language> languages;
  for (const Function& function : inventory.functions) {
    languages.insert(language_as_known(model, function.file->path, function.language));
  }
  std::set<Language> unread = languages;
  std::erase_if(unread, [&](Language language) { return reads_functions(model, language); });
  for (const Language language : unread) languages.erase(language);
  result.warnings = warn_of_languages(model, languages);
  if (!unread.empty() && options.weakest > CloneType::t2) {
    result.why_only_copies = explain_unread(unread);
    log_warning("{}", result.warnings.emplace_back(result.why_only_copies));
  }
  if (!inventory.not_utf8.empty()) {
    log_warning("{}", result.warnings.emplace_back(not_utf8_warning(
                          inventory.not_utf8.front()->path, inventory.not_utf8.size())));
  }
  if (inventory.scanned.empty()) {
    log_warning("{}", result.warnings.emplace_back(
                          fmt::format("no {} file was read", source_language_titles())));
  }

  const std::vector<Copies> sets = gather_copies(inventory.functions, options);
  for (const Copies& set : sets) result.compared += set.size();
  Appraiser appraiser(model, options.scoring, result.cache);
  const std::vector<Match> matches =
      find_matches(sets, options, result.thresholds, appraiser, ranks, inventory.skipped);
  result.embedded = appraiser.embedded();
  result.scored = appraiser.scored();
  model.runtime.finish_collectives();
  if (ranks.rank() != 0) return result;

  if (inventory.parsed_files + result.embedded + result.scored > 0) {
    save_cache(options.cache, result.cache);
  }
  std::ranges::sort(inventory.skipped, {},
                    [](const Notice& notice) { return std::pair(notice.file, notice.line); });
  const Kinship kinship(sets, matches, options.weakest);
  const std::vector<BlockCopies> blocks = find_blocks(inventory, kinship, options, result.pieces);
  result.findings = list_pairs(sets, matches, blocks, kinship, options);
  fold_into_groups(result.findings, options.weakest, result.pieces);
  return result;
}

}  // namespace magnet::scan
