#include "data/stages/graph_stage.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json_line.h"
#include "base/log.h"
#include "base/parallel_for.h"
#include "base/random.h"
#include "graphs/front_end.h"
#include "graphs/lost_function.h"
#include "graphs/semantic/llvm_reader.h"
#include "graphs/source_file.h"

namespace magnet {
namespace {

// A shard is the unit of work of a rank, and what a killed run keeps.
constexpr size_t kFragmentsPerShard = 1024;
// Parsed fragments are large, so a thread holds only this many before they are packed.
constexpr size_t kFragmentsPerBatch = 32;

std::string shard_name(size_t shard) {
  return fmt::format("graphs-{:05}.h5", shard);
}

uint64_t hash_settings(const GraphOptions& options, const CompilerOptions& compiler) {
  return hash_bytes(
      fmt::format("{} {} {} {} {} {} {} {:?} {} {} {:?} {} {}", options.max_source_bytes,
                  options.max_ast_nodes, options.max_flow_edges, options.basic_blocks,
                  options.rename_locals, options.hide_names, fmt::underlying(options.semantic),
                  compiler.clang, compiler.dialects, compiler.flags,
                  compiler.prelude.value_or("usual"), compiler.seconds, compiler.guesses),
      hash_of_program());
}

}  // namespace

GraphStage::GraphStage(const Corpus& corpus, const GraphOptions& options, std::string encoding,
                       const CompilerOptions& compiler, Workers workers)
    : fragments_(corpus.fragments),
      is_cut_out_(corpus.is_cut_out),
      options_(options),
      encoding_(corpus.is_cut_out ? "" : std::move(encoding)),
      compiler_(compiler),
      workers_(workers),
      settings_hash_(mix(hash_settings(options, compiler), corpus.is_cut_out ? 1 : 0)),
      recipes_((fragments_.size() + kFragmentsPerShard - 1) / kFragmentsPerShard) {
  for (uint32_t i = 0; i < fragments_.size(); ++i) {
    const Language language = *fragments_[i].language;
    if (front_end(language).semantic_source != SemanticSource::compiler) continue;
    if (options_for(i).semantic != Semantic::none && !llvm_version().empty())
      compiler_.check(language);
    break;
  }
  for (size_t shard = 0; shard < recipes_.size(); ++shard) {
    if (workers_.is_mine(shard)) my_shards_.push_back(shard);
  }
  std::vector<uint64_t> not_utf8(fragments_.size());
  parallel_for(my_shards_.size(), workers_.threads, [&](size_t task) {
    const size_t shard = my_shards_[task];
    recipes_[shard] = settings_hash_;
    for (size_t i = start_of(shard); i < start_of(shard + 1); ++i) {
      const Decoded code = code_of(i);
      recipes_[shard] = add_to_recipe(i, code, recipes_[shard]);
      not_utf8[i] = is_text(i, code.text) && !is_utf8(code.text) ? 1 : 0;
    }
  });
  workers_.ranks.all_reduce(recipes_.data(), recipes_.size(), Element::int64);
  warn_of_encoding(std::move(not_utf8));
}

void GraphStage::warn_of_encoding(std::vector<uint64_t> not_utf8) const {
  workers_.ranks.all_reduce(not_utf8.data(), not_utf8.size(), Element::int64);
  const size_t first = std::ranges::find(not_utf8, 1) - not_utf8.begin();
  if (first == not_utf8.size()) return;
  log_warning("{}", not_utf8_warning(fragments_[first].id, std::ranges::count(not_utf8, 1)));
}

uint64_t GraphStage::recipe() const {
  return std::accumulate(recipes_.begin(), recipes_.end(), uint64_t{0}, mix);
}

void GraphStage::write(const OutputFolder& out, const std::vector<PlannedSplit>& splits,
                       const std::vector<bool>& to_type, Manifest& manifest) {
  for (size_t shard = 0; shard < recipes_.size(); ++shard) {
    manifest.graph_shards.push_back({shard_name(shard)});
  }
  size_t my_fragments = 0;
  for (const size_t shard : my_shards_) my_fragments += start_of(shard + 1) - start_of(shard);
  Progress progress(workers_.ranks.size() == 1 ? "graphs" : "graphs on rank 0:", my_fragments);
  parallel_for(my_shards_.size(), workers_.threads, [&](size_t task) {
    manifest.graph_shards[my_shards_[task]] = build_shard(out, my_shards_[task], progress);
  });
  workers_.exchange(manifest.graph_shards);
  progress.finish();
  collect_outcomes(out, to_type, manifest);
  if (workers_.is_first()) write_index(out, splits, manifest);
}

std::string_view GraphStage::status(uint32_t fragment) const {
  constexpr std::array kNames = {"clean", "recovered", "unparsable", "oversized", "uncompilable"};
  return kNames.at(static_cast<size_t>(statuses_[fragment]));
}

size_t GraphStage::start_of(size_t shard) const {
  return std::min<size_t>(shard * kFragmentsPerShard, fragments_.size());
}

// One byte past the limit is enough to refuse a fragment.
Decoded GraphStage::code_of(size_t fragment) const {
  std::string bytes = fragments_[fragment].read(options_.max_source_bytes + 1);
  if (encoding_.empty() || !is_text(fragment, bytes)) return {std::move(bytes), {}};
  return decode(bytes, encoding_);
}

// What is past the limit may have been cut in the middle of a character.
bool GraphStage::is_text(size_t fragment, const std::string& code) const {
  return code.size() <= options_.max_source_bytes &&
         front_end(*fragments_[fragment].language).has_source();
}

uint64_t GraphStage::add_to_recipe(size_t fragment, const Decoded& code, uint64_t recipe) const {
  if (!code.fault.empty()) recipe = hash_bytes(code.fault, recipe);
  return hash_bytes(code.text, mix(recipe, fmt::underlying(*fragments_[fragment].language)));
}

GraphOptions GraphStage::options_for(size_t fragment) const {
  GraphOptions options = options_;
  options.language = *fragments_[fragment].language;
  options.compiler = &compiler_;
  options.header_folder = fragments_[fragment].folder;
  if (is_cut_out_ && options.semantic == Semantic::automatic &&
      front_end(options.language).semantic_source != SemanticSource::steps) {
    options.semantic = Semantic::none;
  }
  return options;
}

ParsedFragment GraphStage::parse(size_t fragment, const Decoded& code) const {
  if (!code.fault.empty()) return {ParseStatus::unparsable, code.fault, {}, {}};
  const GraphOptions options = options_for(fragment);
  if (code.text.size() <= options.max_source_bytes) return parse_fragment(code.text, options);
  ParsedFragment refused;
  refused.status = ParseStatus::oversized;
  refused.reason = fmt::format("it is longer than {} bytes", options_.max_source_bytes);
  return refused;
}

FileEntry GraphStage::build_shard(const OutputFolder& out, size_t shard, Progress& progress) const {
  const size_t end = start_of(shard + 1);
  if (const auto kept = out.kept(shard_name(shard), recipes_[shard])) {
    progress.advance(end - start_of(shard));
    return *kept;
  }
  // Threads take whole shards, and share one only where there are too few to go round.
  const size_t threads = std::max<size_t>(1, workers_.threads / my_shards_.size());
  GraphShardWriter writer;
  uint64_t recipe = settings_hash_;
  for (size_t first = start_of(shard); first < end; first += threads * kFragmentsPerBatch) {
    std::vector<Decoded> code(std::min(threads * kFragmentsPerBatch, end - first));
    std::vector<ParsedFragment> parsed(code.size());
    parallel_for(code.size(), threads, [&](size_t i) {
      code[i] = code_of(first + i);
      parsed[i] = parse(first + i, code[i]);
    });
    for (size_t i = 0; i < parsed.size(); ++i) {
      recipe = add_to_recipe(first + i, code[i], recipe);
      writer.add(parsed[i], is_bitcode(code[i].text) ? "" : code[i].text);
    }
    progress.advance(parsed.size());
  }
  if (recipe != recipes_[shard]) {
    throw InputError("the code changed while it was read: run the command again");
  }
  return out.write(shard_name(shard), recipe, writer.count(), writer.finish());
}

void GraphStage::collect_outcomes(const OutputFolder& out, const std::vector<bool>& to_type,
                                  Manifest& manifest) {
  Reports reports;
  for (const FileEntry& shard : manifest.graph_shards) {
    for (const FragmentOutcome& outcome : read_outcomes(ArrayReader(out.path() / shard.name))) {
      const uint32_t fragment = statuses_.size();
      statuses_.push_back(outcome.status);
      stored_as_.push_back(manifest.fragments);
      ++(has_graphs(outcome.status) ? manifest.fragments : manifest.skipped);
      if (outcome.status == ParseStatus::recovered) ++manifest.recovered;
      if (has_graphs(outcome.status)) manifest.lost_functions += count_losses(outcome.reason);
      if (!outcome.why_no_semantic_graph.empty()) ++manifest.without_semantic_graph;
      signatures_.add(to_type[fragment] ? &outcome.signature : nullptr);
      if (workers_.is_first()) report(fragment, outcome, reports);
    }
  }
  if (!workers_.is_first()) return;
  write_atomically(out.path() / kRecoveredName, reports.recovered);
  write_atomically(out.path() / kSkippedName, reports.skipped);
  write_atomically(out.path() / kNoSemanticGraphName, reports.without_semantic_graph);
}

void GraphStage::write_index(const OutputFolder& out, const std::vector<PlannedSplit>& splits,
                             Manifest& manifest) const {
  IndexWriter index;
  bool mixes_languages = false;
  for (uint32_t i = 0; i < fragments_.size(); ++i) {
    const SourceFragment& fragment = fragments_[i];
    mixes_languages |= fragment.language != fragments_[0].language;
    if (!is_stored(i)) continue;
    index.add_fragment(fragment.id, fragment.class_name, fragment.name, *fragment.language);
  }
  for (const PlannedSplit& split : splits) {
    std::vector<uint32_t> members;
    for (const uint32_t member : split.members) {
      if (is_stored(member)) members.push_back(stored_as(member));
    }
    index.add_members(split.name, std::move(members));
  }
  for (const FileEntry& shard : manifest.graph_shards) {
    index.add_shard(ArrayReader(out.path() / shard.name));
  }
  manifest.index = out.write(std::string(kIndexName), manifest.recipe, manifest.fragments,
                             index.finish(mixes_languages));
}

void GraphStage::report(uint32_t fragment, const FragmentOutcome& outcome, Reports& reports) const {
  const std::string& id = fragments_[fragment].id;
  if (const std::string& why = outcome.why_no_semantic_graph; !why.empty()) {
    reports.without_semantic_graph += json_line({{"id", id}, {"reason", why}});
  }
  if (outcome.status == ParseStatus::clean) return;
  (is_stored(fragment) ? reports.recovered : reports.skipped) +=
      json_line({{"id", id}, {"status", status(fragment)}, {"reason", outcome.reason}});
}

}  // namespace magnet
