#include "objectives/pairs/retrieved.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "eval/class_pairs.h"
#include "eval/scoring.h"
#include "models/kernels/linear.h"

namespace magnet {
namespace {

constexpr uint64_t kRetrievalStream = 0xd2;
constexpr uint64_t kRetrievedOrderStream = 0xd3;

// Negatives are sought within random pools, so that time grows with the split and not its square.
constexpr size_t kLargestPool = 8192;
constexpr int64_t kAnchorsAtOnce = 256;

struct Member {
  uint32_t fragment;
  int64_t own_class;
};

// [members, count] places among the members, or -1 where the pool has too few of other classes.
at::Tensor nearest_strangers(const at::Tensor& vectors, std::span<const Member> members,
                             int64_t count) {
  constexpr float kNever = -std::numeric_limits<float>::infinity();
  std::vector<int64_t> numbers(members.size());
  std::ranges::transform(members, numbers.begin(), &Member::own_class);
  const at::Tensor classes = at::tensor(numbers);
  std::vector<at::Tensor> found;
  for (int64_t first = 0; first < vectors.size(0); first += kAnchorsAtOnce) {
    const auto some = [&](const at::Tensor& all) {
      return all.slice(0, first, first + kAnchorsAtOnce);
    };
    const at::Tensor cosines = linear(some(vectors), vectors, {}, Activation::none)
                                   .masked_fill_(some(classes).unsqueeze(1) == classes, kNever);
    const auto [values, places] = at::constant_pad_nd(cosines, {0, count}, kNever).topk(count, 1);
    found.push_back(places.masked_fill(values == kNever, -1));
  }
  return at::cat(found);
}

}  // namespace

void RetrievedPairs::retrieve(const Model& model, const Runtime& runtime,
                              const ScoringOptions& scoring) {
  const TrainingSet& set = lesson_.set;
  const auto classes = members_by_class(set.data, set.split);
  std::vector<Member> members;
  for (size_t own = 0; own < classes.size(); ++own) {
    for (const uint32_t fragment : classes[own])
      members.push_back({fragment, static_cast<int64_t>(own)});
  }
  Random random(mix(lesson_.seed, kRetrievalStream));
  random.shuffle(members);

  std::vector<double> rows;
  const size_t pools = (members.size() + kLargestPool - 1) / kLargestPool;
  for (size_t number = 0; number < pools; ++number) {
    const std::span pool(members.begin() + number * members.size() / pools,
                         members.begin() + (number + 1) * members.size() / pools);
    std::ranges::sort(pool, {}, &Member::fragment);
    std::vector<uint32_t> fragments(pool.size());
    std::ranges::transform(pool, fragments.begin(), &Member::fragment);
    const Embeddings embeddings =
        embed_fragments(model, lesson_.feeder.packer(), fragments, set.split, runtime, scoring);
    const at::Tensor nearest = nearest_strangers(embeddings.vectors, pool, negatives_);
    const auto* next = nearest.const_data_ptr<int64_t>();
    for (const auto& [fragment, own_class] : pool) {
      const std::span strangers(std::exchange(next, next + negatives_), negatives_);
      const std::vector<uint32_t>& mates = classes[own_class];
      if (mates.size() < 2 || strangers.back() < 0) continue;
      rows.push_back(fragment);
      for (int64_t i = 0; i < negatives_; ++i) {
        const uint32_t mate = mates[random.below(mates.size() - 1)];
        rows.push_back(mate == fragment ? mates.back() : mate);
      }
      for (const int64_t place : strangers) rows.push_back(fragments[place]);
    }
  }
  // Unlike machines round differently, and all must train on the same pairs.
  broadcast_all(runtime.host(), rows, 0);
  if (rows.empty()) {
    throw InputError(
        "no fragment of split {} has a classmate and {} fragments of other classes: lower "
        "train.negatives",
        set.split, negatives_);
  }
  table_ = at::tensor(rows, at::kDouble).view({-1, 1 + 2 * negatives_});
}

std::vector<Pair> RetrievedPairs::read(uint64_t epoch, uint64_t first, uint64_t count) {
  if (std::exchange(ordered_epoch_, epoch) != epoch) {
    order_.resize(table_.size(0));
    std::iota(order_.begin(), order_.end(), 0);
    Random(mix(mix(lesson_.seed, kRetrievedOrderStream), epoch)).shuffle(order_);
  }
  const auto rows = table_.accessor<double, 2>();
  std::vector<Pair> pairs;
  for (uint64_t at = first; at < first + count; ++at) {
    const auto row = rows[order_[at / (2 * negatives_)]];
    const auto partner = static_cast<int64_t>(at % (2 * negatives_));
    pairs.push_back({static_cast<uint32_t>(row[0]), static_cast<uint32_t>(row[1 + partner]),
                     partner < negatives_});
  }
  return pairs;
}

}  // namespace magnet
