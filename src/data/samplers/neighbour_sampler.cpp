#include <algorithm>
#include <atomic>
#include <future>
#include <optional>

#include "base/random.h"
#include "data/pair_order.h"
#include "data/samplers/sampler.h"

namespace magnet {
namespace {

// Of the shuffled order, grouped at a time. This bounds the memory.
constexpr uint64_t kPairsInView = 1 << 20;
// Of a fragment's unused pairs, looked at when it joins a group. This bounds the time.
constexpr size_t kMostLinks = 1024;

// Grows each group from one pair, always by the fragment that brings the most unused pairs.
class Grouping {
 public:
  Grouping(std::vector<Pair> pairs, uint32_t fragment_count)
      : pairs_(std::move(pairs)),
        used_(pairs_.size()),
        pairs_of_(fragment_count),
        links_(fragment_count) {
    for (uint32_t i = 0; i < pairs_.size(); ++i) {
      pairs_of_[pairs_[i].a].push_back(i);
      pairs_of_[pairs_[i].b].push_back(i);
    }
  }

  std::vector<std::vector<Pair>> groups(size_t fragments, const std::atomic<bool>& abandoned) {
    std::vector<std::vector<Pair>> found;
    for (uint32_t start = 0; start < pairs_.size() && !abandoned; ++start) {
      if (used_[start]) continue;
      take(start);
      join(pairs_[start].a);
      join(pairs_[start].b);
      for (size_t members = 2; members < fragments; ++members) {
        const uint32_t best = std::ranges::max(seen_, {}, [&](uint32_t at) { return links_[at]; });
        if (links_[best] == kMember) break;
        join(best);
      }
      for (const uint32_t fragment : std::exchange(seen_, {})) links_[fragment] = 0;
      found.push_back(std::exchange(group_, {}));
    }
    return found;
  }

 private:
  static constexpr int32_t kMember = -1;

  void take(uint32_t pair) {
    used_[pair] = true;
    group_.push_back(pairs_[pair]);
  }

  void join(uint32_t fragment) {
    if (std::exchange(links_[fragment], kMember) == 0) seen_.push_back(fragment);
    std::vector<uint32_t>& own = pairs_of_[fragment];
    for (size_t at = 0; at < std::min(own.size(), kMostLinks);) {
      const uint32_t pair = own[at];
      const uint32_t other = pairs_[pair].a == fragment ? pairs_[pair].b : pairs_[pair].a;
      if (used_[pair]) {
        own[at] = own.back();
        own.pop_back();
      } else if (links_[other] == kMember) {
        take(pair);
      } else {
        if (links_[other]++ == 0) seen_.push_back(other);
        ++at;
      }
    }
  }

  std::vector<Pair> pairs_;
  std::vector<bool> used_;
  std::vector<std::vector<uint32_t>> pairs_of_;
  // Of the growing group:
  std::vector<Pair> group_;
  std::vector<int32_t> links_;  // each fragment's unused pairs with members
  std::vector<uint32_t> seen_;  // the fragments whose links_ are not zero
};

class NeighbourSampler final : public Sampler {
 public:
  NeighbourSampler(const Dataset& data, const std::string& split, uint64_t seed, size_t fragments)
      : order_(data, split, seed),
        pairs_per_epoch_(data.split(split).pairs),
        fragment_count_(data.fragment_count()),
        seed_(seed),
        fragments_(fragments) {}

  ~NeighbourSampler() override { abandoned_ = true; }

  std::vector<Pair> read(uint64_t epoch, uint64_t first, uint64_t count) override {
    std::vector<Pair> pairs;
    for (uint64_t at = first; at < first + count; ++at) {
      const Window window{epoch, at / kPairsInView};
      if (window != window_) load(window);
      pairs.push_back(grouped_.at(at % kPairsInView));
    }
    return pairs;
  }

 private:
  using Window = std::pair<uint64_t, uint64_t>;  // an epoch, and a place in it

  Window after(Window window) const {
    const bool ends_epoch = (window.second + 1) * kPairsInView >= pairs_per_epoch_;
    return ends_epoch ? Window{window.first + 1, 0} : Window{window.first, window.second + 1};
  }

  // Grouping takes seconds, so the next window is grouped while this one is trained on.
  void load(Window window) {
    if (window_) grouped_ = next_.get();
    if (!window_ || window != after(*window_)) grouped_ = group(window);
    window_ = window;
    next_ = std::async(std::launch::async, &NeighbourSampler::group, this, after(window));
  }

  std::vector<Pair> group(Window window) {
    const uint64_t first = window.second * kPairsInView;
    const uint64_t count = std::min(kPairsInView, pairs_per_epoch_ - first);
    auto groups = Grouping(order_.read(window.first, first, count), fragment_count_)
                      .groups(fragments_, abandoned_);
    // The groups found first are the largest.
    Random(mix(mix(seed_, window.first), window.second)).shuffle(groups);
    std::vector<Pair> pairs;
    for (const auto& linked : groups) pairs.insert(pairs.end(), linked.begin(), linked.end());
    return pairs;
  }

  PairOrder order_;
  uint64_t pairs_per_epoch_;
  uint32_t fragment_count_;
  uint64_t seed_;
  size_t fragments_;
  std::optional<Window> window_;
  std::vector<Pair> grouped_;
  std::atomic<bool> abandoned_ = false;
  std::future<std::vector<Pair>> next_;  // last, so that its thread ends first
};

}  // namespace

std::unique_ptr<Sampler> make_neighbour_sampler(const Dataset& data, const std::string& split,
                                                uint64_t seed, size_t fragments) {
  return std::make_unique<NeighbourSampler>(data, split, seed, fragments);
}

}  // namespace magnet
