#include "data/preprocess.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/json_line.h"
#include "base/listing.h"
#include "base/log.h"
#include "base/random.h"
#include "data/sources/class_tables.h"
#include "data/stages/graph_stage.h"
#include "data/stages/pair_stage.h"
#include "graphs/front_end.h"
#include "graphs/semantic/llvm_reader.h"

namespace magnet {
namespace {

std::string_view name_of_language(Language language) {
  return kLanguageNames[static_cast<size_t>(language)];
}

std::string_view title_of_language(Language language) {
  return front_end(language).title;
}

std::vector<std::string_view> names_of(const std::set<Language>& languages,
                                       std::string_view (*name_of_one)(Language)) {
  std::vector<std::string_view> names(languages.size());
  std::ranges::transform(languages, names.begin(), name_of_one);
  return names;
}

void check_language(const FrontEnd& language, const GraphOptions& options) {
  if (options.rename_locals && language.rename_locals == nullptr) {
    throw InputError("--rename-locals does not work on {}", language.title);
  }
  if (options.hide_names && language.find_own_names == nullptr) {
    throw InputError("--hide-names does not work on {}", language.title);
  }
  if (options.semantic == Semantic::required && language.semantic_source == SemanticSource::none) {
    throw InputError(
        "{} has no semantic graphs, so they cannot be required; --language leaves out the files of "
        "other languages",
        language.title);
  }
  const bool needs_llvm = language.semantic_source == SemanticSource::ir ||
                          (language.semantic_source == SemanticSource::compiler &&
                           options.semantic == Semantic::required);
  if (needs_llvm && llvm_version().empty()) {
    throw InputError("these semantic graphs need LLVM, and this magnet was built without it");
  }
}

// Gives each fragment its language, and returns those that occur.
std::set<Language> settle_languages(const PreprocessOptions& options, FragmentTable& fragments) {
  const Language guess = guess_language(fragments, options.encoding);
  std::set<Language> languages;
  for (uint32_t i = 0; i < fragments.size(); ++i) {
    fragments.set_language(i, options.language.value_or(fragments[i].language.value_or(guess)));
    languages.insert(*fragments[i].language);
  }
  for (const Language language : languages) check_language(front_end(language), options.graphs);
  return languages;
}

std::string describe_options(const PreprocessOptions& options, const Corpus& corpus, SplitBy by,
                             const std::set<Language>& languages) {
  const SplitOptions& splits = options.splits;
  nlohmann::ordered_json json = {{"layout", corpus.layout},
                                 {"split_by", kSplitByNames[static_cast<size_t>(by)]},
                                 {"seed", splits.seed}};
  if (by != SplitBy::given && splits.classes.empty()) {
    json["shares"] = splits.shares.value_or(kDefaultShares);
  }
  const auto key = [](const std::string& split) { return split == kEverySplit ? "*" : split; };
  for (const auto& [split, list] : splits.classes) json["classes"][split] = list;
  for (const auto& [split, path] : splits.pair_files) json["pairs"][split] = path.filename();
  for (const auto& [split, path] : splits.fragment_files)
    json["fragments"][split] = path.filename();
  for (const auto& [split, most] : splits.max_pairs) json["max_pairs"][key(split)] = most;
  for (const auto& [split, share] : splits.clone_share) json["clone_share"][key(split)] = share;
  if (!options.class_file.empty()) json["class_file"] = options.class_file.filename();
  if (!options.encoding.empty()) json["encoding"] = options.encoding;
  if (options.include_internal) json["include_internal"] = true;
  if (corpus.is_cut_out) json["min_tokens"] = options.tree.min_tokens;
  if (!options.tree.excludes.empty()) json["excludes"] = options.tree.excludes;
  if (splits.overlap) json["overlap"] = true;
  json["skip_unknown"] = splits.skip_unknown;
  json["max_source_bytes"] = options.graphs.max_source_bytes;
  json["max_ast_nodes"] = options.graphs.max_ast_nodes;
  json["max_flow_edges"] = options.graphs.max_flow_edges;
  json["basic_blocks"] = options.graphs.basic_blocks;
  json["rename_locals"] = options.graphs.rename_locals;
  json["hide_names"] = options.graphs.hide_names;
  json["languages"] = names_of(languages, name_of_language);
  json["semantic"] = kSemanticNames[static_cast<size_t>(options.graphs.semantic)];
  if (!options.compiler.dialects.empty()) json["dialects"] = options.compiler.dialects;
  if (!options.compiler.flags.empty()) json["compiler_flags"] = options.compiler.flags;
  if (!options.compiler.guesses) json["guesses"] = false;
  if (options.compiler.prelude) json["prelude"] = to_hex(hash_bytes(*options.compiler.prelude));
  return json_line(json);
}

Selection selection_of(const PreprocessOptions& options) {
  return {.language = options.language,
          .include_internal = options.include_internal,
          .languages = options.only_languages,
          .has_classes = !options.layout.empty() || !options.splits.classes.empty() ||
                         options.splits.by == SplitBy::class_name,
          .tree = options.tree,
          .encoding = options.encoding,
          .max_bytes = options.graphs.max_source_bytes,
          .threads = options.threads};
}

uint64_t hash_names(const FragmentTable& fragments) {
  uint64_t hash = 0;
  for (uint32_t i = 0; i < fragments.size(); ++i) {
    hash = hash_bytes(fragments[i].class_name, hash_bytes(fragments[i].id, hash));
    hash = hash_bytes(fragments[i].name, hash);
  }
  return hash;
}

}  // namespace

void preprocess(const PreprocessOptions& options, Communicator& ranks) {
  if (options.layout == "tree" && options.language && !front_end(*options.language).has_source()) {
    throw InputError("--format tree reads {}", source_language_titles());
  }
  // All input is read once before anything is written, so a fault leaves an old data set whole.
  Corpus corpus = read_corpus(options.source, options.layout, selection_of(options));
  if (!options.encoding.empty() && corpus.is_json) {
    throw InputError("--encoding does not apply to the layout {}, since JSON is always UTF-8",
                     corpus.layout);
  }
  const std::set<Language> languages = settle_languages(options, corpus.fragments);
  if (!options.class_file.empty()) read_classes(options.class_file, corpus.fragments);
  corpus.added_splits = read_fragment_lists(options.splits.fragment_files,
                                            options.splits.skip_unknown, corpus.fragments);
  log_info("{}: {} fragments of {} in the layout {}", options.source.string(),
           corpus.fragments.size(), listing(names_of(languages, title_of_language), "and"),
           corpus.layout);
  const SplitPlan plan = plan_splits(corpus, options.splits);
  const Workers workers{ranks, options.threads};
  GraphStage graphs(corpus, options.graphs, options.encoding, options.compiler, workers);
  PairStage pairs(plan.splits, corpus.fragments, graphs, workers);

  Manifest manifest;
  manifest.options = describe_options(options, corpus, plan.by, languages);
  manifest.pairs_between_splits = plan.pairs_between_splits;
  for (const uint64_t part : {hash_bytes(manifest.options), hash_names(corpus.fragments),
                              graphs.recipe(), pairs.recipe(), plan.pairs_between_splits}) {
    manifest.recipe = mix(manifest.recipe, part);
  }

  const OutputFolder out(options.out, manifest.recipe, ranks);
  if (out.is_up_to_date()) {
    log_info("{} is up to date", options.out.string());
    return;
  }
  graphs.write(out, plan.splits, pairs.fragments_to_type(), manifest);
  pairs.write(out, manifest);
  if (workers.is_first()) out.finish(manifest);
  ranks.barrier();
}

}  // namespace magnet
