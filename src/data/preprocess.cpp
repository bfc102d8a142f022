#include "data/preprocess.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/random.h"
#include "data/stages/graph_stage.h"
#include "data/stages/json_line.h"
#include "data/stages/pair_stage.h"

namespace magnet {
namespace {

std::string describe_options(const PreprocessOptions& options, const Corpus& corpus, SplitBy by) {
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
  for (const auto& [split, most] : splits.max_pairs) json["max_pairs"][key(split)] = most;
  for (const auto& [split, share] : splits.clone_share) json["clone_share"][key(split)] = share;
  if (!options.class_file.empty()) json["class_file"] = options.class_file.filename();
  json["skip_unknown"] = splits.skip_unknown;
  json["max_source_bytes"] = options.graphs.max_source_bytes;
  json["max_ast_nodes"] = options.graphs.max_ast_nodes;
  json["max_flow_edges"] = options.graphs.max_flow_edges;
  json["basic_blocks"] = options.graphs.basic_blocks;
  json["rename_locals"] = options.graphs.rename_locals;
  return json_line(json);
}

uint64_t hash_names(const FragmentTable& fragments) {
  uint64_t hash = 0;
  for (uint32_t i = 0; i < fragments.size(); ++i) {
    hash = hash_bytes(fragments[i].class_name, hash_bytes(fragments[i].id, hash));
  }
  return hash;
}

}  // namespace

void preprocess(const PreprocessOptions& options, Communicator& ranks) {
  // All input is read once before anything is written, so a fault leaves an old data set whole.
  Corpus corpus = read_corpus(options.source, options.layout);
  if (!options.assume_java) refuse_c_code(options.source, corpus.fragments);
  if (!options.class_file.empty()) read_classes(options.class_file, corpus.fragments);
  log_info("{}: {} fragments in the layout {}", options.source.string(), corpus.fragments.size(),
           corpus.layout);
  const SplitPlan plan = plan_splits(corpus, options.splits);
  const Workers workers{ranks, options.threads};
  GraphStage graphs(corpus.fragments, options.graphs, workers);
  PairStage pairs(plan.splits, corpus.fragments, graphs, workers);

  Manifest manifest;
  manifest.options = describe_options(options, corpus, plan.by);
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
  graphs.write(out, manifest);
  pairs.write(out, manifest);
  if (workers.is_first()) out.finish(manifest);
  ranks.barrier();
}

}  // namespace magnet
