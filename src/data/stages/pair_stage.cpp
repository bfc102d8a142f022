#include "data/stages/pair_stage.h"

#include <algorithm>
#include <numeric>
#include <ostream>
#include <unordered_set>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json_line.h"
#include "base/log.h"
#include "base/parallel_for.h"
#include "base/random.h"

namespace magnet {
namespace {

constexpr size_t kPairsPerShard = 1 << 18;
constexpr size_t kPairsPerTask = 1024;

uint64_t hash_pair(uint64_t seed, const Pair& pair) {
  return mix(mix(seed, uint64_t{pair.a} << 32 | pair.b),
             static_cast<uint64_t>(pair.type) << 1 | (pair.clone ? 1 : 0));
}

// Streams the split, and returns a hash of it.
template <class Visit>
uint64_t visit_and_hash(const PlannedSplit& split, const Visit& visit) {
  uint64_t hash = hash_bytes(split.name);
  split.pairs([&](const SourcePair& pair) {
    hash = hash_pair(hash, pair);
    if (!pair.is_known()) hash = hash_bytes(pair.a_name, hash_bytes(pair.b_name, hash));
    visit(pair);
  });
  return hash;
}

}  // namespace

PairStage::PairStage(const std::vector<PlannedSplit>& splits, const FragmentTable& fragments,
                     const GraphStage& graphs, Workers workers)
    : splits_(splits),
      fragments_(fragments),
      graphs_(graphs),
      workers_(workers),
      to_type_(fragments.size()) {
  for (const PlannedSplit& split : splits_) {
    const uint64_t before = listed_pairs_;
    recipes_.push_back(visit_and_hash(split, [&](const SourcePair& pair) {
      ++listed_pairs_;
      if (pair.is_known() && pair.clone && pair.type == CloneType::none) {
        to_type_[pair.a] = to_type_[pair.b] = true;
      }
    }));
    if (listed_pairs_ == before && split.expects_pairs)
      log_warning("the split {} has no pairs", split.name);
  }
  if (splits_.empty()) {
    log_warning(
        "the source has no splits: add a train.csv, or pass --pairs NAME=FILE or --fragments "
        "NAME=FILE. --format tree takes the functions of a project");
  }
}

uint64_t PairStage::recipe() const {
  uint64_t recipe = std::accumulate(recipes_.begin(), recipes_.end(), uint64_t{0}, mix);
  for (const PlannedSplit& split : splits_) {
    recipe = std::accumulate(split.members.begin(), split.members.end(),
                             mix(recipe, split.members.size()), mix);
  }
  return recipe;
}

void PairStage::write(const OutputFolder& out, Manifest& manifest) {
  Progress progress("pairs", listed_pairs_);
  const auto write_splits = [&](std::ostream* lost) {
    for (size_t split = 0; split < splits_.size(); ++split) {
      manifest.splits.push_back(write_split(out, split, lost, progress));
    }
  };
  if (workers_.is_first()) {
    write_atomically(out.path() / kLostPairsName, [&](std::ostream& lost) { write_splits(&lost); });
  } else {
    write_splits(nullptr);
  }
  for (StoredSplit& split : manifest.splits) {
    workers_.exchange(split.shards);
    workers_.ranks.all_reduce(split.info.types.data(), split.info.types.size(), Element::int64);
  }
  progress.finish();
}

bool PairStage::is_stored(uint32_t fragment) const {
  return fragment != kUnknownFragment && graphs_.is_stored(fragment);
}

std::string PairStage::describe_loss(const std::string& split, const SourcePair& pair) const {
  const std::string_view a = pair.a == kUnknownFragment ? pair.a_name : fragments_[pair.a].id;
  const std::string_view b = pair.b == kUnknownFragment ? pair.b_name : fragments_[pair.b].id;
  const auto [lost, name] = is_stored(pair.a) ? std::pair(pair.b, b) : std::pair(pair.a, a);
  const std::string_view status = lost == kUnknownFragment ? "unknown" : graphs_.status(lost);
  return json_line({{"split", split},
                    {"a", a},
                    {"b", b},
                    {"label", pair.clone ? 1 : 0},
                    {"reason", fmt::format("{} is {}", name, status)}});
}

// Turns `pairs` from the source's numbers into the data set's, and gives each clone its type.
FileEntry PairStage::build_shard(const OutputFolder& out, const std::string& name,
                                 std::vector<Pair>& pairs) const {
  const uint64_t recipe = std::accumulate(pairs.begin(), pairs.end(), graphs_.recipe(), hash_pair);
  if (const auto kept = out.kept(name, recipe)) {
    pairs.clear();
    append_pairs(ArrayReader(out.path() / name), 0, kept->count, pairs);
    return *kept;
  }
  const size_t tasks = (pairs.size() + kPairsPerTask - 1) / kPairsPerTask;
  parallel_for(tasks, workers_.threads, [&](size_t task) {
    const std::span rest = std::span(pairs).subspan(task * kPairsPerTask);
    for (Pair& pair : rest.first(std::min(kPairsPerTask, rest.size()))) {
      if (pair.clone && pair.type == CloneType::none) {
        if (!to_type_[pair.a] || !to_type_[pair.b]) {
          throw InputError("the pairs changed while they were read: run the command again");
        }
        pair.type = classify_clone(graphs_.signature(pair.a), graphs_.signature(pair.b));
      }
      pair.a = graphs_.stored_as(pair.a);
      pair.b = graphs_.stored_as(pair.b);
    }
  });
  return out.write(name, recipe, pairs.size(), write_pair_shard(pairs));
}

void PairStage::count_members(const PlannedSplit& split, SplitInfo& info) const {
  std::unordered_set<std::string_view> classes;
  for (const uint32_t member : split.members) {
    if (!graphs_.is_stored(member)) continue;
    ++info.members;
    classes.insert(fragments_[member].class_name);
  }
  classes.erase("");
  info.class_count = classes.size();
}

StoredSplit PairStage::write_split(const OutputFolder& out, size_t number, std::ostream* lost,
                                   Progress& progress) {
  const PlannedSplit& planned = splits_[number];
  StoredSplit split{{planned.name}, planned.classes, {}};
  count_members(planned, split.info);
  std::vector<Pair> pending;
  const auto flush = [&] {
    FileEntry shard{fmt::format("pairs-{}-{:05}.h5", planned.name, split.shards.size())};
    if (workers_.is_mine(shards_seen_++)) {
      shard = build_shard(out, shard.name, pending);
      for (const Pair& pair : pending) {
        if (pair.clone) ++split.info.types.at(static_cast<size_t>(pair.type));
      }
    }
    split.shards.push_back(shard);
    progress.advance(pending.size());
    pending.clear();
  };
  const uint64_t recipe = visit_and_hash(planned, [&](const SourcePair& pair) {
    if (!is_stored(pair.a) || !is_stored(pair.b)) {
      ++split.info.lost_pairs;
      if (lost != nullptr) *lost << describe_loss(planned.name, pair);
      return;
    }
    ++split.info.pairs;
    if (pair.clone) ++split.info.clones;
    pending.push_back(pair);
    if (pending.size() == kPairsPerShard) flush();
  });
  if (recipe != recipes_[number]) {
    throw InputError("the pairs of {} changed while they were read: run the command again",
                     planned.name);
  }
  if (!pending.empty()) flush();
  progress.advance(split.info.lost_pairs);
  return split;
}

}  // namespace magnet
