#include "train/step/batch_stream.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "base/random.h"

namespace magnet {
namespace {

constexpr uint64_t kDropoutStream = 0xd0;

// Dense layers grow with the nodes and attention with their square. For the shipped configs the two
// are about equal at this many nodes a pair.
constexpr int64_t kNodesWhereAttentionCatchesUp = 1500;

int64_t cost_of(const Pair& pair, const Packer& packer) {
  const int64_t nodes = packer.node_count(pair.a) + packer.node_count(pair.b);
  return nodes + nodes * nodes / kNodesWhereAttentionCatchesUp;
}

int64_t steps_in_budget(const LoopOptions& options, int64_t pairs_per_epoch) {
  const int64_t per_step = options.pairs_per_step();
  const int64_t by_epochs = options.epochs * ((pairs_per_epoch + per_step - 1) / per_step);
  if (options.epochs == 0 || options.max_steps == 0) return by_epochs + options.max_steps;
  return std::min(by_epochs, options.max_steps);
}

}  // namespace

Pass prepare_pass(const Packer& packer, std::span<const Pair> pairs, const Placement& placement,
                  std::optional<uint64_t> dropout_seed) {
  const FragmentLayout layout = packer.lay_out(pairs);
  return {upload(packer.pack_graphs(layout.fragments, dropout_seed), placement),
          upload(packer.pack_pairs(pairs, layout), placement), upload_labels(pairs, placement)};
}

std::vector<Pair> share_of_rank(std::span<const Pair> pairs, const Packer& packer, int rank,
                                int ranks) {
  std::vector<std::pair<int64_t, size_t>> by_cost;
  by_cost.reserve(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) by_cost.emplace_back(cost_of(pairs[i], packer), i);
  std::ranges::sort(by_cost, std::greater());

  using Load = std::pair<int64_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int other = 0; other < ranks; ++other) loads.emplace(0, other);
  std::vector<Pair> share;
  for (const auto& [cost, index] : by_cost) {
    const auto [load, lightest] = loads.top();
    loads.pop();
    loads.emplace(load + cost, lightest);
    if (lightest == rank) share.push_back(pairs[index]);
  }
  return share;
}

BatchStream::BatchStream(const Packer& packer, const Runtime& runtime, const LoopOptions& options,
                         uint64_t seed, Position start)
    : packer_(packer),
      runtime_(runtime),
      options_(options),
      seed_(seed),
      pairs_per_epoch_(packer.data().split(options.split).pairs),
      total_steps_(steps_in_budget(options, static_cast<int64_t>(pairs_per_epoch_))),
      order_(packer.data(), options.split, seed),
      planned_(start) {}

std::optional<StepBatch> BatchStream::next() {
  prefetch();
  if (ahead_.empty()) return std::nullopt;
  StepBatch batch = ahead_.front().get();
  ahead_.pop_front();
  prefetch();
  return batch;
}

void BatchStream::prefetch() {
  while (std::ssize(ahead_) < options_.prefetch && planned_.step < total_steps_) {
    const uint64_t count =
        std::min<uint64_t>(options_.pairs_per_step(), pairs_per_epoch_ - planned_.pairs);
    std::vector<Pair> pairs = order_.read(planned_.epoch, planned_.pairs, count);
    ++planned_.step;
    planned_.pairs += count;
    if (planned_.pairs == pairs_per_epoch_) planned_ = {planned_.step, planned_.epoch + 1, 0};
    ahead_.push_back(
        std::async(std::launch::async, &BatchStream::prepare, this, std::move(pairs), planned_));
  }
}

StepBatch BatchStream::prepare(const std::vector<Pair>& pairs, Position after) const {
  const uint64_t dropout_seed = mix(mix(seed_, kDropoutStream), after.step);
  StepBatch batch{{}, pairs.size(), after};
  for (const Pair& pair : pairs) batch.digest += mix(pair.a, pair.b);
  for (size_t first = 0; first < pairs.size(); first += options_.batch_size) {
    const size_t count = std::min<size_t>(options_.batch_size, pairs.size() - first);
    const std::vector<Pair> share = share_of_rank(std::span(pairs).subspan(first, count), packer_,
                                                  runtime_.rank(), runtime_.size());
    if (share.empty()) continue;
    batch.passes.push_back(prepare_pass(packer_, share, runtime_.placement(), dropout_seed));
  }
  return batch;
}

}  // namespace magnet
