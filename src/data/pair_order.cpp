#include "data/pair_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "base/random.h"

namespace magnet {
namespace {

// Changing either changes the order that a seed gives, and so breaks the resuming of runs.
constexpr uint64_t kWindowPairs = 1 << 20;
constexpr uint64_t kBlockPairs = 256;

}  // namespace

// An epoch is a series of windows, each shuffled in memory. The list is dealt to them like cards:
// every stretch of it gives one block to each window, so that a window is a fair sample of the
// whole list however that is sorted. What is left after the last stretch is shared out evenly.
struct PairOrder::State {
  State(const Dataset& dataset, std::string split_name, uint64_t order_seed)
      : data(dataset),
        split(std::move(split_name)),
        seed(order_seed),
        total(data.split(split).pairs),
        windows(std::max<uint64_t>(1, (total + kWindowPairs - 1) / kWindowPairs)),
        stretches(windows == 1 ? 0 : total / (windows * kBlockPairs)),
        left_over(total - stretches * windows * kBlockPairs) {}

  uint64_t left_over_before(uint64_t window) const { return window * left_over / windows; }

  uint64_t start_of(uint64_t window) const {
    return window * stretches * kBlockPairs + left_over_before(window);
  }

  uint64_t window_at(uint64_t position) const {
    uint64_t window = position / kWindowPairs;  // never too far, since no window is longer
    while (start_of(window + 1) <= position) ++window;
    return window;
  }

  // The list is read as a ring.
  void append(uint64_t first, uint64_t count) {
    while (count > 0) {
      first %= total;
      const uint64_t taken = std::min(count, total - first);
      const std::vector<Pair> block = data.read_pairs(split, first, taken);
      pairs.insert(pairs.end(), block.begin(), block.end());
      first += taken;
      count -= taken;
    }
  }

  void load(uint64_t epoch, uint64_t window) {
    if (loaded == std::pair(epoch, window)) return;
    loaded.reset();
    pairs.clear();
    pairs.reserve(total / windows + 1);
    const uint64_t epoch_seed = mix(mix(0, seed), epoch);
    Random dealer(epoch_seed);
    // Cutting the deck gives blocks other neighbours in every epoch.
    const uint64_t cut = dealer.below(total);
    for (uint64_t stretch = 0; stretch < stretches; ++stretch) {
      const uint64_t block = stretch * windows + (window + dealer.below(windows)) % windows;
      append(cut + block * kBlockPairs, kBlockPairs);
    }
    append(cut + total - left_over + left_over_before(window),
           left_over_before(window + 1) - left_over_before(window));
    Random(mix(epoch_seed, window)).shuffle(pairs);
    loaded = {epoch, window};
  }

  const Dataset& data;
  std::string split;
  uint64_t seed;
  uint64_t total;
  uint64_t windows;
  uint64_t stretches;
  uint64_t left_over;
  std::optional<std::pair<uint64_t, uint64_t>> loaded;  // epoch and window
  std::vector<Pair> pairs;
};

PairOrder::PairOrder(const Dataset& data, std::string split, uint64_t seed)
    : state_(std::make_unique<State>(data, std::move(split), seed)) {}

PairOrder::~PairOrder() = default;

std::vector<Pair> PairOrder::read(uint64_t epoch, uint64_t first, uint64_t count) {
  if (first > state_->total || count > state_->total - first) {
    throw std::out_of_range(
        fmt::format("{} pairs from {} of {} were asked for", count, first, state_->total));
  }
  std::vector<Pair> pairs;
  pairs.reserve(count);
  while (pairs.size() < count) {
    const uint64_t position = first + pairs.size();
    const uint64_t window = state_->window_at(position);
    state_->load(epoch, window);
    const Pair* from = state_->pairs.data() + (position - state_->start_of(window));
    const uint64_t available = state_->start_of(window + 1) - position;
    pairs.insert(pairs.end(), from, from + std::min<uint64_t>(available, count - pairs.size()));
  }
  return pairs;
}

}  // namespace magnet
