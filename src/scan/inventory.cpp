#include "scan/inventory.h"

#include <mutex>
#include <set>

#include "base/encoding.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/parallel_for.h"
#include "base/progress.h"
#include "base/random.h"
#include "dist/activity.h"
#include "graphs/source_file.h"

namespace magnet::scan {
namespace {

struct FileText {
  uint64_t key = 0;  // of its outline in a cache
  std::string source = {};
  std::string fault = {};  // why it cannot be read
};

FileText text_of_file(const SourceFile& file, const Options& options) try {
  std::string source = read_tree_file(options.trees[file.tree] / file.path, options.encoding);
  const uint64_t key = hash_bytes(source, fmt::underlying(*language_of(file.path)));
  return {key, std::move(source)};
} catch (const InputError& fault) {
  return {~hash_bytes(fault.what()), {}, fault.what()};
}

Outline outline_file(const SourceFile& file, const FileText& text) {
  if (!text.fault.empty()) return {{ParseStatus::unparsable, text.fault, {}}};
  try {
    Outline outline = outline_source(text.source, *language_of(file.path));
    outline.is_utf8 = is_utf8(text.source);
    return outline;
  } catch (const InputError& fault) {
    return {{ParseStatus::unparsable, fault.what(), {}}};
  }
}

bool is_to_be_read(const SourceFile& file) {
  return file.fault.empty() && !file.is_ignored;
}

Function function_of(const ScannedFile& file, size_t index) {
  const Definition& definition = file.outline->definitions.found[index];
  const FunctionPlace& place = file.outline->places[index];
  const std::vector<uint32_t>& tokens = definition.signature.tokens;
  // A script has no stretch, and clone types go by the signature.
  Stretch stretch = place.stretch;
  stretch.exact = definition.signature.exact_hash;
  stretch.shape =
      hash_bytes({reinterpret_cast<const char*>(tokens.data()), tokens.size() * sizeof(tokens[0])});
  stretch.start = definition.start;
  stretch.end = definition.end;
  stretch.tokens = tokens.size();
  return {{Kind::function, file.language, file.source, file.outline, definition.name, stretch,
           place.around.scope},
          &definition};
}

void add_functions(ScannedFile& file, std::deque<Function>& functions) {
  const std::vector<FunctionPlace>& places = file.outline->places;
  std::vector<Function*> added;
  for (size_t i = 0; i < places.size(); ++i) {
    const Definition& definition = file.outline->definitions.found[i];
    const bool is_marked = file.is_marked(definition.start, definition.end);
    added.push_back(is_marked ? nullptr : &functions.emplace_back(function_of(file, i)));
  }
  file.functions.assign(added.begin(), added.end());
  for (size_t i = 0; i < places.size(); ++i) {
    if (added[i] != nullptr) added[i]->owner = file.function_around(places[i].around);
  }
}

void add_file(const SourceFile& file, const Outline& outline, const Options& options,
              Inventory& inventory) {
  const FileDefinitions& definitions = outline.definitions;
  if (!definitions.reason.empty()) inventory.recovered.push_back({&file, 0, definitions.reason});
  for (const auto& [name, line] : definitions.lost) {
    inventory.lost.push_back(
        {&file, line,
         name.empty() ? "a body with no head that names it" : name + " could not be read"});
  }
  ScannedFile scanned{&file, &outline, *language_of(file.path)};
  if (!options.read_all) {
    scanned.marks = &outline.marks;
    for (const auto& [start, end] : outline.marks.ignored) {
      inventory.left_out.places.push_back({&file, start, fmt::format("marked, to line {}", end)});
      inventory.left_out.marked_lines += end + 1 - start;
    }
  }
  add_functions(scanned, inventory.functions);
  inventory.scanned.push_back(std::move(scanned));
}

// Each file's key is in `fresh` or in `cache`, which is left with those alone.
Inventory list_contents(const std::vector<SourceFile>& files, const std::vector<uint64_t>& keys,
                        const Options& options, Cache fresh, Cache& cache) {
  Inventory inventory;
  LeftOut& left_out = inventory.left_out;
  auto earlier = std::exchange(cache.files, std::move(fresh.files));
  std::set<uint64_t> reused;
  for (size_t i = 0; i < files.size(); ++i) {
    const SourceFile& file = files[i];
    if (file.is_ignored) {
      left_out.places.push_back({&file, 0, "ignored by git"});
      ++(file.path.ends_with('/') ? left_out.ignored_folders : left_out.ignored_files);
      continue;
    }
    if (!file.fault.empty()) {
      inventory.skipped.push_back({&file, 0, file.fault});
      continue;
    }
    if (cache.files.insert(earlier.extract(keys[i])).inserted) reused.insert(keys[i]);
    const Outline& outline = cache.files.at(keys[i]);
    const FileDefinitions& definitions = outline.definitions;
    if (!has_graphs(definitions.status)) {
      inventory.skipped.push_back({&file, 0, definitions.reason});
      continue;
    }
    if (!reused.contains(keys[i])) ++inventory.parsed_files;
    if (outline.marks.is_generated && !options.read_all) {
      left_out.places.push_back({&file, 0, "generated"});
      ++left_out.generated_files;
      continue;
    }
    if (!outline.is_utf8) inventory.not_utf8.push_back(&file);
    add_file(file, outline, options, inventory);
  }
  return inventory;
}

}  // namespace

uint64_t Function::key() const {
  // Python's optional parentheses are no tokens, but they are nodes.
  return mix(mix(definition->signature.exact_hash, definition->syntax_nodes),
             fmt::underlying(language));
}

Inventory take_inventory(const std::vector<SourceFile>& files, const Options& options, Cache& cache,
                         Communicator& ranks, size_t threads) {
  std::vector<size_t> mine;
  for (size_t i = ranks.rank(); i < files.size(); i += ranks.size()) {
    if (is_to_be_read(files[i])) mine.push_back(i);
  }
  std::vector<uint64_t> keys(files.size());
  Cache fresh;
  std::mutex adding;
  Progress progress(ranks.size() == 1 ? "files" : "files on rank 0:", mine.size());
  try {
    parallel_for(mine.size(), threads, [&](size_t task) {
      const size_t i = mine[task];
      const FileText text = text_of_file(files[i], options);
      keys[i] = text.key;
      if (!cache.files.contains(text.key)) {
        Outline outline = outline_file(files[i], text);
        const std::scoped_lock lock(adding);
        fresh.files[text.key] = std::move(outline);
      }
      note_progress();
      progress.advance();
    });
    ranks.all_reduce(keys.data(), keys.size(), Element::int64);
    if (ranks.size() > 1) {
      for (const std::string& bytes : all_gather_text(ranks, fresh.to_bytes())) {
        fresh.files.merge(Cache::from_bytes(bytes).files);
      }
    }
  } catch (const Stopped&) {
    cache.files.merge(fresh.files);
    throw;
  }

  return list_contents(files, keys, options, std::move(fresh), cache);
}

std::optional<Inventory> recall_inventory(const std::vector<SourceFile>& files,
                                          const Options& options, Cache& cache) {
  std::vector<uint64_t> keys(files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    if (!is_to_be_read(files[i])) continue;
    keys[i] = text_of_file(files[i], options).key;
    if (!cache.files.contains(keys[i])) return std::nullopt;
  }
  return list_contents(files, keys, options, {}, cache);
}

std::vector<std::string> warn_of_files(const Inventory& inventory) {
  std::vector<std::string> warnings;
  if (!inventory.not_utf8.empty()) {
    warnings.push_back(
        not_utf8_warning(inventory.not_utf8.front()->path, inventory.not_utf8.size()));
  }
  if (inventory.scanned.empty()) {
    warnings.push_back(fmt::format("no {} file was read", source_language_titles()));
  }
  for (const std::string& warning : warnings) log_warning("{}", warning);
  return warnings;
}

}  // namespace magnet::scan
