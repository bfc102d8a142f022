#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/random.h"
#include "data/samplers/sampler.h"

namespace magnet {
namespace {

class BlockSampler final : public Sampler {
 public:
  BlockSampler(const Dataset& data, const std::string& split, uint64_t seed, size_t fragments)
      : data_(data), fragments_(data.fragments_of(split)), seed_(seed), size_(fragments) {
    const auto refuse = [&](std::string_view reason) {
      throw InputError(
          "train.sampler=block pairs any two fragments by their classes, but in split {} {}. "
          "Choose train.sampler=neighbours",
          split, reason);
    };
    for (const uint32_t fragment : fragments_) {
      const std::string& name = data.fragment_class(fragment);
      if (name.empty()) refuse(fmt::format("fragment {} has none", data.fragment_id(fragment)));
      classes_[name].push_back(fragment);
    }
    data.for_each_pair(split, [&](const Pair& pair) {
      if (pair.clone == labelled(pair.a, pair.b).clone) return;
      refuse(fmt::format("the label of {} and {} disagrees with them", data.fragment_id(pair.a),
                         data.fragment_id(pair.b)));
    });
    const auto is_trained_on = [&](uint32_t fragment) {
      return std::ranges::binary_search(fragments_, fragment);
    };
    for (const SplitInfo& other : data.splits()) {
      if (other.name == split) continue;
      data.for_each_pair(other.name, [&](const Pair& pair) {
        if (!is_trained_on(pair.a) || !is_trained_on(pair.b)) return;
        refuse(fmt::format("are both {} and {}, which split {} holds out as a pair",
                           data.fragment_id(pair.a), data.fragment_id(pair.b), other.name));
      });
    }
    if (size_ > fragments_.size()) {
      throw InputError("train.block_fragments is {}, but split {} has only {} fragments", size_,
                       split, fragments_.size());
    }
  }

  std::vector<Pair> read(uint64_t epoch, uint64_t first, uint64_t count) override {
    const uint64_t per_block = size_ * (size_ - 1) / 2;
    std::vector<Pair> pairs;
    while (pairs.size() < count) {
      const uint64_t at = first + pairs.size();
      const std::vector<Pair> block = draw(Random(mix(mix(seed_, epoch), at / per_block)));
      const auto start = block.begin() + at % per_block;
      pairs.insert(pairs.end(), start,
                   start + std::min<int64_t>(count - pairs.size(), block.end() - start));
    }
    return pairs;
  }

 private:
  Pair labelled(uint32_t a, uint32_t b) const {
    return {a, b, data_.fragment_class(a) == data_.fragment_class(b)};
  }

  // Fragments come in twos of one class, so that a block has clones however many classes there are.
  std::vector<Pair> draw(Random random) const {
    std::vector<uint32_t> members;
    std::vector<Pair> pairs;
    const auto offer = [&](const std::vector<uint32_t>& choices) {
      const uint32_t fragment = choices[random.below(choices.size())];
      if (members.size() < size_ && std::ranges::find(members, fragment) == members.end()) {
        for (const uint32_t member : members) pairs.push_back(labelled(member, fragment));
        members.push_back(fragment);
      }
      return fragment;
    };
    while (members.size() < size_) {
      const uint32_t fragment = offer(fragments_);
      // A block of two would hold nothing but clones.
      if (size_ > 2) offer(classes_.at(data_.fragment_class(fragment)));
    }
    return pairs;
  }

  const Dataset& data_;
  std::vector<uint32_t> fragments_;
  std::map<std::string, std::vector<uint32_t>> classes_;
  uint64_t seed_;
  size_t size_;
};

}  // namespace

std::unique_ptr<Sampler> make_block_sampler(const Dataset& data, const std::string& split,
                                            uint64_t seed, size_t fragments) {
  return std::make_unique<BlockSampler>(data, split, seed, fragments);
}

}  // namespace magnet
