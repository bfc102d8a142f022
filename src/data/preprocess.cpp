#include "data/preprocess.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <ostream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/random.h"
#include "data/parallel_for.h"
#include "data/store/output_folder.h"
#include "data/store/shards.h"

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;

// A shard is the unit of work of a rank, and what a killed run keeps.
constexpr size_t kFragmentsPerShard = 1024;
constexpr size_t kPairsPerShard = 1 << 18;
constexpr size_t kFragmentsPerTask = 32;
constexpr size_t kPairsPerTask = 1024;

size_t divide_up(size_t count, size_t size) {
  return (count + size - 1) / size;
}

// Ids come from file names and tables, in any encoding.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Another build may draw other graphs or types, so its shards are not mixed with ours.
uint64_t program_hash() {
  static const uint64_t hash = hash_bytes(read_file("/proc/self/exe"));
  return hash;
}

uint64_t hash_pair(uint64_t seed, const Pair& pair) {
  return mix(mix(seed, uint64_t{pair.a} << 32 | pair.b),
             static_cast<uint64_t>(pair.type) << 1 | (pair.clone ? 1 : 0));
}

// Each rank has filled in the entries of its own shards, and left the others zero.
void exchange(std::vector<FileEntry>& shards, Communicator& ranks) {
  constexpr std::array kFields = {&FileEntry::count, &FileEntry::bytes, &FileEntry::checksum,
                                  &FileEntry::content, &FileEntry::recipe};
  std::vector<uint64_t> numbers;
  for (const FileEntry& shard : shards) {
    for (const auto field : kFields) numbers.push_back(shard.*field);
  }
  ranks.all_reduce(numbers.data(), numbers.size(), Element::int64);
  auto next = numbers.begin();
  for (FileEntry& shard : shards) {
    for (const auto field : kFields) shard.*field = *next++;
  }
}

Json describe_options(const PreprocessOptions& options, const Corpus& corpus, SplitBy by) {
  const SplitOptions& splits = options.splits;
  Json json = {{"layout", corpus.layout},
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
  json["basic_blocks"] = options.graphs.basic_blocks;
  return json;
}

class Preprocessor {
 public:
  Preprocessor(const PreprocessOptions& options, const Corpus& corpus, Communicator& ranks)
      : options_(options),
        fragments_(corpus.fragments),
        ranks_(ranks),
        plan_(plan_splits(corpus, options.splits)) {
    manifest_.options = dump(describe_options(options, corpus, plan_.by));
    manifest_.pairs_between_splits = plan_.pairs_between_splits;
  }

  void run() {
    // All input is read once before anything is written, so a fault leaves an old data set whole.
    survey_fragments();
    survey_pairs();
    const OutputFolder out(options_.out, manifest_.recipe, ranks_);
    if (out.is_up_to_date()) {
      log_info("{} is up to date", options_.out.string());
      return;
    }
    write_graphs(out);
    collect_outcomes(out);
    if (is_first_rank()) {
      write_index(out);
      write_report(out, kSkippedName, [](ParseStatus status) { return !has_graphs(status); });
      write_report(out, kRecoveredName,
                   [](auto status) { return status == ParseStatus::recovered; });
      write_atomically(out.path() / kLostPairsName,
                       [&](std::ostream& lost) { write_pairs(out, &lost); });
      out.finish(manifest_);
    } else {
      write_pairs(out, nullptr);
    }
    ranks_.barrier();
  }

 private:
  bool is_first_rank() const { return ranks_.rank() == 0; }
  bool is_mine(size_t task) const { return std::cmp_equal(task % ranks_.size(), ranks_.rank()); }

  size_t graph_shard_count() const { return divide_up(fragments_.size(), kFragmentsPerShard); }
  size_t start_of(size_t shard) const {
    return std::min<size_t>(shard * kFragmentsPerShard, fragments_.size());
  }
  std::vector<size_t> my_graph_shards() const {
    std::vector<size_t> mine;
    for (size_t shard = 0; shard < graph_shard_count(); ++shard) {
      if (is_mine(shard)) mine.push_back(shard);
    }
    return mine;
  }

  // One byte past the limit is enough to refuse a fragment.
  std::string code_of(size_t fragment) const {
    return fragments_[fragment].read(options_.graphs.max_source_bytes + 1);
  }

  void survey_fragments() {
    const GraphOptions& graphs = options_.graphs;
    const uint64_t settings = hash_bytes(
        fmt::format("{} {} {}", graphs.max_source_bytes, graphs.max_ast_nodes, graphs.basic_blocks),
        program_hash());
    graph_recipes_.resize(graph_shard_count());
    const std::vector<size_t> mine = my_graph_shards();
    parallel_for(mine.size(), options_.threads, [&](size_t task) {
      uint64_t& recipe = graph_recipes_[mine[task]] = settings;
      for (size_t i = start_of(mine[task]); i < start_of(mine[task] + 1); ++i) {
        recipe = hash_bytes(code_of(i), recipe);
      }
    });
    ranks_.all_reduce(graph_recipes_.data(), graph_recipes_.size(), Element::int64);
    for (const uint64_t recipe : graph_recipes_)
      all_graphs_recipe_ = mix(all_graphs_recipe_, recipe);
    manifest_.recipe = hash_bytes(manifest_.options, all_graphs_recipe_);
    for (uint32_t i = 0; i < fragments_.size(); ++i) {
      manifest_.recipe =
          hash_bytes(fragments_[i].class_name, hash_bytes(fragments_[i].id, manifest_.recipe));
    }
  }

  void survey_pairs() {
    uint64_t& recipe = manifest_.recipe = mix(manifest_.recipe, plan_.pairs_between_splits);
    for (const PlannedSplit& split : plan_.splits) {
      recipe = hash_bytes(split.name, recipe);
      uint64_t count = 0;
      split.pairs([&](const SourcePair& pair) {
        recipe = hash_pair(recipe, pair);
        if (!pair.is_known()) recipe = hash_bytes(pair.a_name, hash_bytes(pair.b_name, recipe));
        ++count;
      });
      if (count == 0) log_warning("the split {} has no pairs", split.name);
      listed_pairs_ += count;
    }
    if (plan_.splits.empty()) {
      log_warning("the source has no pairs: add train.csv, or pass --pairs NAME=FILE");
    }
  }

  ParsedFragment parse(size_t fragment) const {
    const std::string code = code_of(fragment);
    if (code.size() <= options_.graphs.max_source_bytes)
      return parse_fragment(code, options_.graphs);
    ParsedFragment refused;
    refused.status = ParseStatus::oversized;
    refused.reason = fmt::format("more than {} bytes", options_.graphs.max_source_bytes);
    return refused;
  }

  FileEntry build_graph_shard(const OutputFolder& out, size_t shard, size_t threads,
                              Progress& progress) const {
    const std::string& name = manifest_.graph_shards[shard].name;
    const size_t end = start_of(shard + 1);
    if (const auto kept = out.kept(name, graph_recipes_[shard])) {
      progress.advance(end - start_of(shard));
      return *kept;
    }
    GraphShardWriter writer;
    for (size_t first = start_of(shard); first < end; first += threads * kFragmentsPerTask) {
      std::vector<ParsedFragment> parsed(std::min(threads * kFragmentsPerTask, end - first));
      parallel_for(parsed.size(), threads, [&](size_t i) { parsed[i] = parse(first + i); });
      for (const ParsedFragment& fragment : parsed) writer.add(fragment);
      progress.advance(parsed.size());
    }
    return out.write(name, graph_recipes_[shard], writer.count(), writer.finish());
  }

  void write_graphs(const OutputFolder& out) {
    for (size_t shard = 0; shard < graph_shard_count(); ++shard) {
      manifest_.graph_shards.push_back({fmt::format("graphs-{:05}.h5", shard)});
    }
    const std::vector<size_t> mine = my_graph_shards();
    size_t my_fragments = 0;
    for (const size_t shard : mine) my_fragments += start_of(shard + 1) - start_of(shard);
    Progress progress(ranks_.size() == 1 ? "graphs" : "graphs on rank 0", my_fragments);
    // Threads take whole shards, and share one only where there are too few to go round.
    const size_t threads_each =
        std::max<size_t>(1, options_.threads / std::max<size_t>(1, mine.size()));
    parallel_for(mine.size(), options_.threads, [&](size_t task) {
      manifest_.graph_shards[mine[task]] =
          build_graph_shard(out, mine[task], threads_each, progress);
    });
    exchange(manifest_.graph_shards, ranks_);
    progress.finish();
  }

  void collect_outcomes(const OutputFolder& out) {
    for (const FileEntry& shard : manifest_.graph_shards) {
      for (FragmentOutcome& outcome : read_outcomes(ArrayReader(out.path() / shard.name))) {
        const bool stored = has_graphs(outcome.status);
        stored_as_.push_back(stored ? manifest_.fragments : kUnknownFragment);
        ++(stored ? manifest_.fragments : manifest_.skipped);
        if (outcome.status == ParseStatus::recovered) ++manifest_.recovered;
        outcomes_.push_back(std::move(outcome));
      }
    }
  }

  void write_index(const OutputFolder& out) {
    IndexWriter index;
    for (uint32_t i = 0; i < fragments_.size(); ++i) {
      if (is_stored(i)) index.add_fragment(fragments_[i].id, fragments_[i].class_name);
    }
    for (const FileEntry& shard : manifest_.graph_shards) {
      index.add_shard(ArrayReader(out.path() / shard.name));
    }
    manifest_.index =
        out.write(std::string(kIndexName), manifest_.recipe, manifest_.fragments, index.finish());
  }

  void write_report(const OutputFolder& out, std::string_view name,
                    bool (*listed)(ParseStatus)) const {
    write_atomically(out.path() / name, [&](std::ostream& file) {
      for (uint32_t i = 0; i < fragments_.size(); ++i) {
        if (!listed(outcomes_[i].status)) continue;
        file << dump({{"id", fragments_[i].id},
                      {"status", status_of(i)},
                      {"reason", outcomes_[i].reason}})
             << '\n';
      }
    });
  }

  bool is_stored(uint32_t fragment) const {
    return fragment != kUnknownFragment && stored_as_[fragment] != kUnknownFragment;
  }

  std::string_view status_of(uint32_t fragment) const {
    constexpr std::array<std::string_view, 4> kNames = {"clean", "recovered", "unparsable",
                                                        "oversized"};
    return fragment == kUnknownFragment ? "unknown"
                                        : kNames[static_cast<size_t>(outcomes_[fragment].status)];
  }

  Json describe_loss(const std::string& split, const SourcePair& pair) const {
    const std::string_view a = pair.a == kUnknownFragment ? pair.a_name : fragments_[pair.a].id;
    const std::string_view b = pair.b == kUnknownFragment ? pair.b_name : fragments_[pair.b].id;
    const bool a_is_lost = !is_stored(pair.a);
    return {{"split", split},
            {"a", a},
            {"b", b},
            {"label", pair.clone ? 1 : 0},
            {"reason",
             fmt::format("{} is {}", a_is_lost ? a : b, status_of(a_is_lost ? pair.a : pair.b))}};
  }

  // Turns `pairs` from the source's numbers into the data set's, and gives each clone its type.
  FileEntry build_pair_shard(const OutputFolder& out, const std::string& name,
                             std::vector<Pair>& pairs) const {
    uint64_t recipe = all_graphs_recipe_;
    for (const Pair& pair : pairs) recipe = hash_pair(recipe, pair);
    if (const auto kept = out.kept(name, recipe)) {
      pairs.clear();
      append_pairs(ArrayReader(out.path() / name), 0, kept->count, pairs);
      return *kept;
    }
    parallel_for(divide_up(pairs.size(), kPairsPerTask), options_.threads, [&](size_t task) {
      const size_t first = task * kPairsPerTask;
      for (Pair& pair :
           std::span(pairs).subspan(first, std::min(kPairsPerTask, pairs.size() - first))) {
        if (pair.clone && pair.type == CloneType::none) {
          pair.type = classify_clone(outcomes_[pair.a].signature, outcomes_[pair.b].signature);
        }
        pair.a = stored_as_[pair.a];
        pair.b = stored_as_[pair.b];
      }
    });
    return out.write(name, recipe, pairs.size(), write_pair_shard(pairs));
  }

  // Every rank reads every pair, which is quick, and types and writes its own shards.
  StoredSplit write_split(const OutputFolder& out, const PlannedSplit& planned, std::ostream* lost,
                          Progress& progress) {
    StoredSplit split{{planned.name}, planned.classes, {}};
    std::vector<Pair> pending;
    const auto flush = [&] {
      FileEntry shard{fmt::format("pairs-{}-{:05}.h5", planned.name, split.shards.size())};
      if (is_mine(pair_shards_seen_++)) {
        shard = build_pair_shard(out, shard.name, pending);
        for (const Pair& pair : pending) {
          if (pair.clone) ++split.info.types[static_cast<size_t>(pair.type)];
        }
      }
      split.shards.push_back(shard);
      progress.advance(pending.size());
      pending.clear();
    };
    planned.pairs([&](const SourcePair& pair) {
      if (!is_stored(pair.a) || !is_stored(pair.b)) {
        ++split.info.lost_pairs;
        if (lost != nullptr) *lost << dump(describe_loss(planned.name, pair)) << '\n';
        return;
      }
      ++split.info.pairs;
      if (pair.clone) ++split.info.clones;
      pending.push_back(pair);
      if (pending.size() == kPairsPerShard) flush();
    });
    if (!pending.empty()) flush();
    progress.advance(split.info.lost_pairs);
    return split;
  }

  void write_pairs(const OutputFolder& out, std::ostream* lost) {
    Progress progress("pairs", listed_pairs_);
    for (const PlannedSplit& planned : plan_.splits) {
      manifest_.splits.push_back(write_split(out, planned, lost, progress));
    }
    for (StoredSplit& split : manifest_.splits) {
      exchange(split.shards, ranks_);
      ranks_.all_reduce(split.info.types.data(), split.info.types.size(), Element::int64);
    }
    progress.finish();
  }

  const PreprocessOptions& options_;
  const FragmentTable& fragments_;
  Communicator& ranks_;
  SplitPlan plan_;
  Manifest manifest_;
  std::vector<uint64_t> graph_recipes_;  // [graph shards]
  uint64_t all_graphs_recipe_ = 0;
  uint64_t listed_pairs_ = 0;
  size_t pair_shards_seen_ = 0;
  std::vector<FragmentOutcome> outcomes_;  // [source fragments]
  std::vector<uint32_t> stored_as_;        // [source fragments] index in the data set
};

}  // namespace

void preprocess(const PreprocessOptions& options, Communicator& ranks) {
  Corpus corpus = read_corpus(options.source, options.layout);
  if (!options.assume_java) refuse_c_code(options.source, corpus.fragments);
  if (!options.class_file.empty()) read_classes(options.class_file, corpus.fragments);
  log_info("{}: {} fragments in the layout {}", options.source.string(), corpus.fragments.size(),
           corpus.layout);
  Preprocessor(options, corpus, ranks).run();
}

}  // namespace magnet
