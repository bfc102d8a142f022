#include "data/dataset.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <unordered_set>

#include "base/error.h"
#include "data/fragment_list.h"
#include "data/store/lru_cache.h"
#include "data/store/manifest.h"
#include "data/store/shards.h"

namespace magnet {
namespace {

// HDF5 holds about a megabyte for each.
constexpr size_t kMaxOpenShards = 32;
// Offsets outlive their open shards, since reading them is much of a random read.
constexpr size_t kMaxOffsetBytes = size_t{128} << 20;
constexpr uint64_t kPairsAtOnce = 1 << 16;

size_t bytes_in_memory(const StoredFragment& fragment) {
  // The allocator's and the cache's own records.
  constexpr size_t kBookkeeping = 384;
  size_t bytes = sizeof(fragment) + kBookkeeping;
  for (const StoredGraph& graph : fragment) {
    bytes += sizeof(uint32_t) * (graph.kinds.size() + graph.token_offsets.size()) +
             sizeof(uint32_t) * graph.tokens.size() + sizeof(Edge) * graph.edges.size();
  }
  return bytes;
}

}  // namespace

// Finds the shard that holds an item, when items are numbered through a list of shards.
class ShardRanges {
 public:
  explicit ShardRanges(const std::vector<FileEntry>& shards) {
    for (const FileEntry& shard : shards) starts_.push_back(starts_.back() + shard.count);
  }

  struct Place {
    size_t shard;
    uint64_t position;
  };
  Place locate(uint64_t item) const {
    if (item >= starts_.back()) {
      throw std::out_of_range(fmt::format("item {} of {} was asked for", item, starts_.back()));
    }
    const size_t shard = std::ranges::upper_bound(starts_, item) - starts_.begin() - 1;
    return {shard, item - starts_[shard]};
  }

 private:
  std::vector<uint64_t> starts_ = {0};
};

struct Dataset::State {
  State(const std::filesystem::path& path, size_t cache_bytes)
      : folder(std::filesystem::absolute(path)),
        manifest(read_manifest(path)),
        fingerprint(manifest.fingerprint()),
        graph_ranges(manifest.graph_shards),
        fragments(cache_bytes) {
    for (const FileEntry& file : manifest.files()) check_size(folder, file);
    check_bytes(folder, manifest.index);
    std::vector<std::string> names(manifest.splits.size());
    std::ranges::transform(manifest.splits, names.begin(),
                           [](const StoredSplit& split) { return split.info.name; });
    index = read_index(ArrayReader(folder / manifest.index.name), names);
    reading = Reading::from_json(manifest.options);
    for (const StoredSplit& split : manifest.splits) {
      splits.push_back(split.info);
      pair_ranges.emplace_back(split.shards);
      gaps.emplace_back();
      count_members(splits.back());
    }
  }

  // From the index, which the fingerprint covers.
  void count_members(SplitInfo& split) {
    const std::vector<uint32_t>& members = index.members[split.name];
    std::unordered_set<std::string_view> classes;
    for (const uint32_t member : members) classes.insert(index.classes.at(member));
    classes.erase("");
    split.members = members.size();
    split.class_count = classes.size();
  }

  explicit State(FragmentList list)
      : graph_ranges({}), resident(std::move(list.fragments)), fragments(0) {
    index.ids.resize(resident.size());
    index.classes.resize(resident.size());
    index.token_hashes = std::move(list.token_hashes);
    index.variable_counts = std::move(list.variable_counts);
    index.strings = list.strings.strings();
    for (const auto& fragment : resident) {
      for (const StoredGraph& graph : *fragment) index.node_counts.push_back(graph.kinds.size());
    }
  }

  // A shard's checksum is checked before its first use, so that a large data set opens at once.
  std::shared_ptr<const ArrayReader> open(const FileEntry& shard) {
    if (auto reader = open_shards.find(&shard)) return reader;
    const std::scoped_lock lock(opening);
    if (!checked.contains(&shard)) check_bytes(folder, shard);
    checked.insert(&shard);
    auto reader = std::make_shared<const ArrayReader>(folder / shard.name);
    open_shards.insert(&shard, reader, 1);
    return reader;
  }

  StoredFragment read(uint32_t fragment) {
    const auto [shard, position] = graph_ranges.locate(fragment);
    const std::shared_ptr<const ArrayReader> reader = open(manifest.graph_shards[shard]);
    std::shared_ptr<const GraphOffsets> known = offsets.find(shard);
    if (known == nullptr) {
      known = std::make_shared<const GraphOffsets>(*reader);
      offsets.insert(shard, known, known->bytes());
    }
    return read_fragment(*reader, *known, position, index.string_map(shard));
  }

  std::filesystem::path folder;
  Manifest manifest;
  std::string fingerprint;
  Reading reading;
  FragmentIndex index;
  std::vector<SplitInfo> splits;
  ShardRanges graph_ranges;
  std::vector<ShardRanges> pair_ranges;  // [splits]
  std::vector<bool> lacks_view;          // [fragments], or empty
  // For each split, and each pair that is left out, how many pairs are kept before it.
  std::vector<std::vector<uint64_t>> gaps;
  std::vector<std::shared_ptr<const StoredFragment>> resident;  // all, if there is no folder
  LruCache<uint32_t, StoredFragment> fragments;
  LruCache<const FileEntry*, ArrayReader> open_shards{kMaxOpenShards};
  LruCache<size_t, GraphOffsets> offsets{kMaxOffsetBytes};
  std::mutex opening;
  std::unordered_set<const FileEntry*> checked;
};

Dataset::Dataset(const std::filesystem::path& folder, size_t cache_bytes)
    : state_(std::make_unique<State>(folder, cache_bytes)) {}

Dataset::Dataset(FragmentList list) : state_(std::make_unique<State>(std::move(list))) {}

Dataset::~Dataset() = default;

void Dataset::verify() const {
  for (const FileEntry& file : state_->manifest.files()) check_bytes(state_->folder, file);
}

void Dataset::require(const std::vector<View>& views) {
  std::vector<bool> lacking(fragment_count());
  for (const View view : views) {
    bool any_has_it = fragment_count() == 0;
    for (uint32_t index = 0; index < lacking.size(); ++index) {
      const bool has_it = node_count(index, view) > 0;
      any_has_it |= has_it;
      if (!has_it) lacking[index] = true;
    }
    if (any_has_it) continue;
    throw InputError("the model reads the view {}, which no fragment of {} has: {}",
                     kViewNames[static_cast<size_t>(view)], state_->folder.string(),
                     view != View::semantic ? "preprocess source code, and not LLVM IR"
                     : state_->manifest.without_semantic_graph > 0
                         ? fmt::format("{} there says why", kNoSemanticGraphName)
                         : "preprocess it again with --semantic auto");
  }
  if (std::ranges::count(lacking, true) == 0) return;
  if (!state_->lacks_view.empty()) throw std::logic_error("a data set's views are required once");

  for (size_t number = 0; number < splits().size(); ++number) {
    SplitInfo kept = splits()[number];
    std::vector<uint64_t> gaps;
    uint64_t position = 0;
    for_each_pair(kept.name, [&](const Pair& pair) {
      if (lacking[pair.a] || lacking[pair.b]) {
        gaps.push_back(position);
        kept.clones -= pair.clone ? 1 : 0;
        if (pair.clone) --kept.types[static_cast<size_t>(pair.type)];
      } else {
        ++position;
      }
    });
    kept.pairs = position;
    kept.lost_pairs += gaps.size();
    std::erase_if(state_->index.members[kept.name],
                  [&](uint32_t member) { return lacking[member]; });
    state_->count_members(kept);
    state_->splits[number] = std::move(kept);
    state_->gaps[number] = std::move(gaps);
  }
  state_->lacks_view = std::move(lacking);
}

const std::string& Dataset::fingerprint() const {
  return state_->fingerprint;
}

Reading Dataset::reading() const {
  return state_->reading;
}

const std::vector<std::string>& Dataset::strings() const {
  return state_->index.strings;
}

uint32_t Dataset::fragment_count() const {
  return state_->index.ids.size();
}

const std::string& Dataset::fragment_id(uint32_t index) const {
  return state_->index.ids.at(index);
}

const std::string& Dataset::fragment_class(uint32_t index) const {
  return state_->index.classes.at(index);
}

const std::string& Dataset::fragment_name(uint32_t index) const {
  static const std::string kNone;
  return state_->index.names.empty() ? kNone : state_->index.names.at(index);
}

std::optional<Language> Dataset::fragment_language(uint32_t index) const {
  if (!state_->index.languages.empty()) return state_->index.languages.at(index);
  const std::vector<Language>& all = state_->reading.languages;
  return all.size() == 1 ? std::optional(all.front()) : std::nullopt;
}

uint64_t Dataset::token_hash(uint32_t index) const {
  return state_->index.token_hashes.at(index);
}

uint32_t Dataset::node_count(uint32_t index, View view) const {
  return state_->index.node_counts.at(index * kViewNames.size() + static_cast<size_t>(view));
}

const FragmentIndex& Dataset::index() const {
  return state_->index;
}

std::shared_ptr<const StoredFragment> Dataset::fragment(uint32_t index) const {
  if (state_->folder.empty()) return state_->resident.at(index);
  if (auto cached = state_->fragments.find(index)) return cached;
  auto fragment = std::make_shared<const StoredFragment>(state_->read(index));
  state_->fragments.insert(index, fragment, bytes_in_memory(*fragment));
  return fragment;
}

std::string Dataset::excerpt(uint32_t index) const {
  if (state_->folder.empty()) return {};
  const auto [shard, position] = state_->graph_ranges.locate(index);
  return read_excerpt(*state_->open(state_->manifest.graph_shards[shard]), position);
}

const std::vector<SplitInfo>& Dataset::splits() const {
  return state_->splits;
}

bool Dataset::has_split(const std::string& name) const {
  return std::ranges::find(splits(), name, &SplitInfo::name) != splits().end();
}

const SplitInfo& Dataset::split(const std::string& name) const {
  std::vector<std::string_view> known;
  for (const SplitInfo& info : splits()) {
    if (info.name == name) return info;
    known.push_back(info.name);
  }
  throw InputError("{} has no split {:?}; it has {}", state_->folder.string(), name,
                   known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")));
}

std::vector<uint32_t> Dataset::members_of(const std::string& split) const {
  return this->split(split).members > 0 ? state_->index.members.at(split) : fragments_of(split);
}

std::vector<uint32_t> Dataset::fragments_of(const std::string& split) const {
  if (this->split(split).pairs == 0) return state_->index.members.at(split);
  std::vector<bool> named(fragment_count());
  for_each_pair(split, [&](const Pair& pair) { named[pair.a] = named[pair.b] = true; });
  std::vector<uint32_t> fragments;
  for (uint32_t index = 0; index < named.size(); ++index) {
    if (named[index]) fragments.push_back(index);
  }
  return fragments;
}

std::vector<Pair> Dataset::read_pairs(const std::string& split, uint64_t first,
                                      uint64_t count) const {
  const size_t number = &this->split(split) - splits().data();
  if (count == 0) return {};
  const std::vector<uint64_t>& gaps = state_->gaps[number];
  const auto stored_at = [&](uint64_t kept) {
    return kept + (std::ranges::upper_bound(gaps, kept) - gaps.begin());
  };
  count = stored_at(first + count - 1) + 1 - stored_at(first);
  first = stored_at(first);
  std::vector<Pair> pairs;
  pairs.reserve(count);
  while (pairs.size() < count) {
    const auto [shard, position] = state_->pair_ranges[number].locate(first + pairs.size());
    const FileEntry& entry = state_->manifest.splits[number].shards[shard];
    append_pairs(*state_->open(entry), position,
                 std::min<uint64_t>(count - pairs.size(), entry.count - position), pairs);
  }
  if (!gaps.empty()) {
    const std::vector<bool>& lacks = state_->lacks_view;
    std::erase_if(pairs, [&](const Pair& pair) { return lacks[pair.a] || lacks[pair.b]; });
  }
  return pairs;
}

void Dataset::for_each_pair(const std::string& split,
                            const std::function<void(const Pair&)>& visit) const {
  const uint64_t total = this->split(split).pairs;
  for (uint64_t first = 0; first < total; first += kPairsAtOnce) {
    for (const Pair& pair : read_pairs(split, first, std::min(kPairsAtOnce, total - first))) {
      visit(pair);
    }
  }
}

}  // namespace magnet
