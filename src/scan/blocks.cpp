// The search is that of Lempel and Ziv's compression, with statements for letters: at each one,
// take the longest run that was seen before, and go on after it.

#include "scan/blocks.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/random.h"

namespace magnet::scan {
namespace {

// Below these, most of any program repeats.
constexpr size_t kLeastBlockTokens = 20;
constexpr size_t kLeastBlockLines = 3;
// A table is one statement, and counts as a line for each so many tokens.
constexpr size_t kTokensInLongLine = 20;
// Statements that are less varied, such as a row of like calls, match only if they are exact.
constexpr size_t kLeastDistinctSteps = 4;
constexpr size_t kSourcesTried = 8;

// Items of one sequence, all of which may be part of a block.
struct Row {
  const ScannedFile* file = nullptr;
  const Sequence* sequence = nullptr;
  uint32_t first = 0;
  std::span<const Item> items;
  uint64_t tokens = 0;
  uint64_t hash = 0;

  const Function* owner() const { return file->function_around(sequence->around); }
};

// The fewest items, from one on, that have the minimum size.
struct Seed {
  const Row* row = nullptr;
  uint32_t at = 0;
  uint32_t length = 0;
  bool is_loose = false;
  uint64_t key = 0;
  uint32_t previous = kNowhere;  // with the same key

  uint64_t letter(size_t offset) const {
    const Stretch& stretch = row->items[at + offset].stretch;
    return is_loose ? stretch.loose : stretch.exact;
  }

  uint64_t hash_of_run(size_t count) const {
    uint64_t hash = mix(static_cast<uint64_t>(row->file->family()), is_loose ? 1 : 0);
    for (size_t offset = 0; offset < count; ++offset) hash = mix(hash, letter(offset));
    return hash;
  }
};

bool is_varied(const Outline& outline, std::span<const Item> items) {
  std::vector<uint32_t> seen;
  for (const Item& item : items) {
    // A statement's steps include those within it, so a bound keeps deep nests linear.
    const std::span<const Step> steps = outline.steps_of(item.stretch);
    for (const Step& step : steps.first(std::min<size_t>(steps.size(), 64))) {
      if (step.tokens > 2 && std::ranges::count(seen, step.loose) == 0) seen.push_back(step.loose);
      if (seen.size() == kLeastDistinctSteps) return true;
    }
  }
  return false;
}

class BlockSearch {
 public:
  BlockSearch(const Kinship& kinship, const Options& options, std::deque<Piece>& pieces)
      : kinship_(kinship),
        options_(options),
        pieces_(pieces),
        least_tokens_(std::max(options.min_tokens, kLeastBlockTokens)),
        least_lines_(std::max(options.min_lines, kLeastBlockLines)) {}

  std::vector<BlockCopies> search(const Inventory& inventory) && {
    for (const ScannedFile& file : inventory.scanned) add_rows(file);
    // A row comes before those within it, and the order owes nothing to the names of files.
    std::ranges::stable_sort(rows_, {}, [](const Row& row) {
      return std::tuple(row.file->source->tree, ~row.tokens, row.hash);
    });
    for (const Row& row : rows_) {
      if (!lies_in_a_copy(row)) search_row(row);
    }
    std::vector<BlockCopies> sets;
    for (auto& [hash, copies] : by_hash_) {
      std::ranges::sort(copies, {}, [](const Piece* piece) {
        return std::pair(piece->stretch.exact, piece->position());
      });
      sets.push_back(std::move(copies));
    }
    return sets;
  }

 private:
  void add_rows(const ScannedFile& file) {
    const Outline& outline = *file.outline;
    // A member that is compared by itself ends a row of members.
    std::vector<bool> is_compared(outline.items.size());
    for (size_t i = 0; i < outline.places.size(); ++i) {
      if (!has_minimum_size(outline.definitions.found[i], options_)) continue;
      for (uint32_t at = outline.places[i].item; at != kNowhere && !is_compared[at];
           at = outline.sequences[outline.items[at].sequence].parent) {
        is_compared[at] = true;
      }
    }
    for (const Sequence& sequence : outline.sequences) {
      Row row{&file, &sequence, sequence.first, {}};
      const uint32_t end = sequence.first + sequence.count;
      for (uint32_t at = sequence.first; at <= end; ++at) {
        if (at < end && (sequence.holds_statements != 0 || !is_compared[at]) &&
            !file.is_marked(outline.items[at].stretch.start, outline.items[at].stretch.end)) {
          row.tokens += outline.items[at].stretch.tokens;
          row.hash = mix(row.hash, outline.items[at].stretch.exact);
          continue;
        }
        row.items = std::span(outline.items).subspan(row.first, at - row.first);
        if (row.tokens >= least_tokens_) rows_.push_back(row);
        row = {&file, &sequence, at + 1, {}};
      }
    }
  }

  // Such a row would find no more than its like within the source of that copy.
  bool lies_in_a_copy(const Row& row) {
    const uint32_t parent = row.sequence->parent;
    if (parent == kNowhere || !copied_.contains({row.file, parent})) return false;
    mark_as_copied(row, 0, row.items.size());
    return true;
  }

  void mark_as_copied(const Row& row, uint32_t at, uint32_t count) {
    for (uint32_t i = at; i < at + count; ++i) {
      if (row.items[i].stretch.tokens >= least_tokens_) copied_.emplace(row.file, row.first + i);
    }
  }

  std::vector<Seed> seeds_of(const Row& row) const {
    const auto lines_of = [](const Item& item) {
      return std::max<size_t>(item.stretch.steps, item.stretch.tokens / kTokensInLongLine);
    };
    std::vector<Seed> seeds;
    size_t tokens = 0, lines = 0;
    for (uint32_t at = 0, end = 0; at < row.items.size(); ++at) {
      for (; tokens < least_tokens_ || lines < least_lines_; ++end) {
        if (end == row.items.size()) return seeds;
        tokens += row.items[end].stretch.tokens;
        lines += lines_of(row.items[end]);
      }
      Seed& seed = seeds.emplace_back(Seed{&row, at, end - at});
      seed.is_loose = options_.weakest > CloneType::t1 && row.sequence->holds_statements != 0 &&
                      is_varied(*row.file->outline, row.items.subspan(at, seed.length));
      seed.key = seed.hash_of_run(seed.length);
      tokens -= row.items[at].stretch.tokens;
      lines -= lines_of(row.items[at]);
    }
    return seeds;
  }

  void search_row(const Row& row) {
    const std::vector<Seed> seeds = seeds_of(row);
    const bool has_two_trees = options_.trees.size() == 2;
    const bool is_source = !has_two_trees || row.file->source->tree == 0;
    size_t indexed = 0;
    const auto index_before = [&](size_t end) {
      for (; is_source && indexed < seeds.size() && indexed + seeds[indexed].length <= end;
           ++indexed) {
        uint32_t& latest = latest_.try_emplace(seeds[indexed].key, kNowhere).first->second;
        index_.push_back(seeds[indexed]);
        index_.back().previous = std::exchange(latest, index_.size() - 1);
      }
    };
    for (size_t at = 0; at < seeds.size() && !(has_two_trees && is_source);) {
      index_before(at);
      at += std::max<size_t>(1, take_longest_copy(seeds[at]));
    }
    index_before(row.items.size());
  }

  static uint32_t common_run(const Seed& source, const Seed& seed) {
    const size_t source_end = source.row == seed.row ? seed.at : source.row->items.size();
    const size_t most = std::min(source_end - source.at, seed.row->items.size() - seed.at);
    uint32_t length = 0;
    while (length < most && source.letter(length) == seed.letter(length)) ++length;
    return length;
  }

  // Returns its number of items, or zero.
  uint32_t take_longest_copy(const Seed& seed) {
    const auto latest = latest_.find(seed.key);
    if (latest == latest_.end()) return 0;
    const Seed* best = nullptr;
    uint32_t longest = 0;
    for (uint32_t at = latest->second, tried = 0; at != kNowhere && tried < kSourcesTried;
         at = index_[at].previous, ++tried) {
      const uint32_t length = common_run(index_[at], seed);
      if (length < std::max(longest, seed.length)) continue;
      best = &index_[at];
      longest = length;
      // What repeats back to back is many copies of one block, and not a few of ever longer ones.
      if (best->row == seed.row && best->at + length == seed.at) break;
    }
    if (best == nullptr) return 0;
    mark_as_copied(*seed.row, seed.at, longest);
    if (!kinship_.covers(best->row->owner(), seed.row->owner())) {
      add_block(*best, longest);
      add_block(seed, longest);
    }
    return longest;
  }

  void add_block(const Seed& seed, uint32_t length) {
    const Row& row = *seed.row;
    const uint64_t hash = seed.hash_of_run(length);
    if (!listed_.emplace(&row, seed.at, hash).second) return;
    const std::span<const Item> items = row.items.subspan(seed.at, length);
    Stretch whole{.start = items.front().stretch.start,
                  .first_step = items.front().stretch.first_step};
    for (const Item& item : items) {
      const Stretch& part = item.stretch;
      whole.exact = mix(whole.exact, part.exact);
      whole.shape = mix(whole.shape, part.shape);
      whole.start = std::min(whole.start, part.start);
      whole.end = std::max(whole.end, part.end);
      whole.steps = part.first_step + part.steps - whole.first_step;
      whole.tokens += part.tokens;
    }
    const Outline& outline = *row.file->outline;
    const auto [function, scope] = row.sequence->around;
    const std::string& name = function == kNowhere ? outline.scope_names[scope]
                                                   : outline.definitions.found[function].name;
    by_hash_[hash].push_back(
        &pieces_.emplace_back(Piece{Kind::block, row.file->language, row.file->source, &outline,
                                    name, whole, scope, row.owner()}));
  }

  const Kinship& kinship_;
  const Options& options_;
  std::deque<Piece>& pieces_;
  size_t least_tokens_, least_lines_;
  std::vector<Row> rows_;
  std::vector<Seed> index_;
  std::unordered_map<uint64_t, uint32_t> latest_;             // of the index, by key
  std::set<std::pair<const ScannedFile*, uint32_t>> copied_;  // items that may hold rows
  std::set<std::tuple<const Row*, uint32_t, uint64_t>> listed_;
  std::map<uint64_t, BlockCopies> by_hash_;
};

}  // namespace

std::vector<BlockCopies> find_blocks(const Inventory& inventory, const Kinship& kinship,
                                     const Options& options, std::deque<Piece>& pieces) {
  if (!options.blocks) return {};
  return BlockSearch(kinship, options, pieces).search(inventory);
}

}  // namespace magnet::scan
