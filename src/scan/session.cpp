#include "scan/session.h"

#include <ATen/Parallel.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <optional>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/hash.h"
#include "base/log.h"
#include "base/random.h"
#include "dist/activity.h"
#include "runtime/cpu.h"
#include "scan/mapped_file.h"
#include "scan/reader.h"
#include "scan/source_tree.h"

namespace magnet::scan {
namespace {

// The first rank walks, so that all work on the same list even if the trees change.
std::vector<SourceFile> agreed_sources(const Options& options, Communicator& ranks) {
  nlohmann::json listed = nlohmann::json::array();
  if (ranks.rank() == 0) {
    for (const auto& [tree, path, fault, is_ignored] : list_sources(options)) {
      listed.push_back({tree, path, fault, is_ignored});
    }
  }
  std::vector<uint8_t> bytes = nlohmann::json::to_msgpack(listed);
  broadcast_all(ranks, bytes, 0);
  std::vector<SourceFile> files;
  for (const auto& file : nlohmann::json::from_msgpack(bytes)) {
    files.push_back({file[0], file[1], file[2], file[3]});
  }
  return files;
}

void forget_other_models(const ModelFile& file, const LoadedModel& loaded,
                         const RuntimeOptions& options, Cache& cache) {
  const Placement& placement = loaded.runtime.placement();
  const uint64_t content = hash_bytes(MappedFile(file.path()).bytes());
  const uint64_t model = hash_bytes(precision_name(placement.activations),
                                    mix(content, static_cast<uint64_t>(placement.device.type())));
  if (std::exchange(cache.model, model) != model) {
    cache.vectors.clear();
    cache.scores.clear();
    cache.cosine_model_file = 0;
  }
  if (runs_as_by_default(options) && !loaded.detector.model->matches()) {
    cache.cosine_model_file = content;
    cache.cosine_languages = loaded.reading.languages;
  }
}

void forget_absent_functions(const std::deque<Function>& present, Cache& cache) {
  std::unordered_set<uint64_t> keys;
  for (const Function& function : present) keys.insert(function.key());
  std::erase_if(cache.vectors, [&](const auto& entry) { return !keys.contains(entry.first); });
  std::erase_if(cache.scores, [&](const KnownScore& known) {
    return !keys.contains(known.a) || !keys.contains(known.b);
  });
}

// As a model's runtime would. A collective.
void share_out_cores(const RuntimeOptions& options, Communicator& ranks) {
  const int cores = cores_for_this_rank(ranks);
  if (options.threads > 0 || std::getenv("OMP_NUM_THREADS") == nullptr) {
    at::set_num_threads(options.threads > 0 ? static_cast<int>(options.threads) : cores);
  }
}

bool has_general_architecture(const LoadedModel& model) {
  Schema schema;
  model.detector.config->declare(schema);
  return schema.values().at("model.name") == "general";
}

void warn_of_model(const LoadedModel& model, const Options& options, Result& result) {
  std::set<Language> languages;
  for (const Function& function : result.inventory.functions) {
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
}

}  // namespace

void work_on_trees(const Options& options, World& world, Result& result,
                   const std::function<void(Session&)>& work) {
  Communicator& ranks = world.communicator();
  std::optional<ModelFile> file;
  if (!options.model.empty()) file.emplace(options.model);
  result.model = options.model;
  result.trees = options.trees;
  result.encoding = options.encoding;
  result.files = agreed_sources(options, ranks);
  result.cache = load_cache(options.cache, ranks);
  std::optional<LoadedModel> model;
  std::optional<Appraiser> appraiser;
  if (file) {
    model.emplace(*file, world, options.runtime);
    forget_other_models(*file, *model, options.runtime, result.cache);
    appraiser.emplace(*model, options.scoring, result.cache);
  } else {
    share_out_cores(options.runtime, ranks);
  }

  Inventory& inventory = result.inventory;
  Session session{ranks, result.cache, model ? &*model : nullptr, appraiser ? &*appraiser : nullptr,
                  model && has_general_architecture(*model)};
  try {
    interruptibly(ranks, [&] {
      inventory = take_inventory(result.files, options, result.cache, ranks, at::get_num_threads());
      forget_absent_functions(inventory.functions, result.cache);
      if (model) warn_of_model(*model, options, result);
      std::ranges::move(warn_of_files(inventory), std::back_inserter(result.warnings));
      work(session);
    });
  } catch (const Stopped&) {
    if (ranks.rank() == 0) save_cache(options.cache, result.cache);
    throw;
  }
  if (model) {
    result.embedded = appraiser->embedded();
    result.scored = appraiser->scored();
    model->runtime.finish_collectives();
  }
  const bool has_news =
      session.has_new_neighbours || inventory.parsed_files + result.embedded + result.scored > 0;
  if (ranks.rank() == 0 && has_news) save_cache(options.cache, result.cache);
}

}  // namespace magnet::scan
