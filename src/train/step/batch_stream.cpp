#include "train/step/batch_stream.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "data/pair_order.h"
#include "runtime/out_of_memory.h"

namespace magnet {
namespace {

constexpr uint64_t kDropoutStream = 0xd0;
constexpr uint64_t kMatchingStream = 0xd1;

// On a CPU, linked pairs may encode this many passes' nodes rather than a fragment twice.
constexpr int64_t kMostEncodedPasses = 16;

std::unique_ptr<Sampler> make_sampler(const Dataset& data, const LoopOptions& options,
                                      uint64_t seed) {
  const std::string& name = options.batches.sampler;
  const int64_t fragments = options.batches.block_fragments;
  if (name == "neighbours") return make_neighbour_sampler(data, options.split, seed, fragments);
  if (name == "block") return make_block_sampler(data, options.split, seed, fragments);
  return std::make_unique<PairOrder>(data, options.split, seed);
}

EmbeddedPairs prepare_embedded(std::span<const Pair> pairs, const FragmentLayout& layout,
                               const Placement& placement) {
  const auto places = [&](uint32_t Pair::* side) {
    std::vector<int32_t> found;
    for (const Pair& pair : pairs) found.push_back(layout.place_of(pair.*side));
    return upload_indices(found, placement.device);
  };
  return {upload_sets(layout.first_rows, placement.device), places(&Pair::a), places(&Pair::b),
          upload_labels(pairs, placement)};
}

int64_t steps_in_budget(const LoopOptions& options, int64_t pairs_per_epoch) {
  const int64_t per_step = options.pairs_per_step();
  const int64_t by_epochs = options.epochs * ((pairs_per_epoch + per_step - 1) / per_step);
  if (options.epochs == 0 || options.max_steps == 0) return by_epochs + options.max_steps;
  return std::min(by_epochs, options.max_steps);
}

}  // namespace

Pass prepare_pass(const Feeder& feeder, const PassPlan& plan, std::optional<uint64_t> dropout_seed,
                  bool embeds, const IsMatched& is_matched) {
  std::vector<Pair> all;
  for (const std::vector<Pair>& pairs : plan) all.insert(all.end(), pairs.begin(), pairs.end());
  const FragmentLayout layout = feeder.packer().lay_out(all);
  Pass pass;
  pass.graphs = feeder.graphs(layout.fragments, dropout_seed, &pass.table_rows);
  pass.pairs = all.size();
  pass.nodes = layout.first_rows.back();
  if (embeds) pass.embedded = prepare_embedded(all, layout, feeder.placement());
  for (std::vector<Pair> pairs : plan) {
    std::erase_if(pairs, std::not_fn(is_matched));
    if (pairs.empty()) continue;
    pass.matches.push_back({feeder.pairs(pairs, layout), upload_labels(pairs, feeder.placement())});
    pass.nodes = std::max<int64_t>(pass.nodes, pass.matches.back().pairs.graphs.offsets.back());
  }
  return pass;
}

BatchStream::BatchStream(Feeding feeding, const Runtime& runtime, const LoopOptions& options,
                         Loss loss, uint64_t seed, Position start)
    : feeding_(std::move(feeding)),
      runtime_(runtime),
      options_(options),
      loss_(std::move(loss)),
      seed_(seed),
      pairs_per_epoch_(feeding_.feeder.packer().data().split(options.split).pairs),
      total_steps_(steps_in_budget(options, static_cast<int64_t>(pairs_per_epoch_))),
      sampler_(make_sampler(feeding_.feeder.packer().data(), options, seed)),
      taken_(start),
      planned_(start) {}

std::optional<StepBatch> BatchStream::next() try {
  prefetch(std::max<int64_t>(feeding_.prefetch, 1));
  if (ahead_.empty()) return std::nullopt;
  StepBatch batch;
  const auto take = [&] { batch = ahead_.front().get(); };
  if (feeding_.prefetch == 0) {
    take();
  } else if (!fits_in_memory(take)) {
    // It was prepared beside a pass and other steps, and may fit with fewer.
    restart_from(taken_, feeding_.prefetch > 1 ? 1 : 0);
    log_warning("preparing step {} ran out of memory: going on with {} step(s) ahead",
                taken_.step + 1, feeding_.prefetch);
    return next();
  }
  ahead_.pop_front();
  before_last_ = std::exchange(taken_, batch.after);
  prefetch(feeding_.prefetch);
  return batch;
} catch (const std::exception& error) {
  explain_lack_of_memory(error, fmt::format("preparing step {}", taken_.step + 1),
                         "lower train.batch_size or train.accumulate");
  throw;
}

bool BatchStream::repeat_with_less_memory(const Pass& too_large) {
  const bool divides = too_large.pairs > 1 && feeding_.pass_nodes > 1;
  if (!divides && feeding_.prefetch == 0) return false;
  restart_from(before_last_, divides ? std::min<int64_t>(feeding_.prefetch, 1) : 0);
  if (divides) {
    feeding_.pass_nodes = std::max<int64_t>(1, std::min(feeding_.pass_nodes, too_large.nodes) / 2);
  }
  return true;
}

void BatchStream::restart_from(Position position, int64_t steps_ahead) {
  ahead_.clear();  // waits for the threads, so that what they read may change
  planned_ = taken_ = position;
  feeding_.prefetch = steps_ahead;
}

void BatchStream::prefetch(int64_t steps) {
  while (std::ssize(ahead_) < steps && planned_.step < total_steps_) {
    const uint64_t count =
        std::min<uint64_t>(options_.pairs_per_step(), pairs_per_epoch_ - planned_.pairs);
    std::vector<Pair> pairs = sampler_->read(planned_.epoch, planned_.pairs, count);
    ++planned_.step;
    planned_.pairs += count;
    if (planned_.pairs == pairs_per_epoch_) planned_ = {planned_.step, planned_.epoch + 1, 0};
    ahead_.push_back(
        std::async(std::launch::async, &BatchStream::prepare, this, std::move(pairs), planned_));
  }
}

StepBatch BatchStream::prepare(const std::vector<Pair>& pairs, Position after) const {
  const uint64_t dropout_seed = mix(mix(seed_, kDropoutStream), after.step);
  const uint64_t matching_seed = mix(mix(seed_, kMatchingStream), after.step);
  const IsMatched is_matched = [&](const Pair& pair) {
    return after.step > loss_.embedding_steps &&
           Random(mix(mix(matching_seed, pair.a), pair.b)).fraction() < loss_.matched_share;
  };
  StepBatch batch{{}, pairs.size(), after};
  for (const Pair& pair : pairs) batch.digest += mix(pair.a, pair.b);
  const Feeder& feeder = feeding_.feeder;
  const int64_t encode_nodes =
      pass_nodes() * (feeder.placement().device.is_cpu() ? kMostEncodedPasses : 1);
  for (size_t first = 0; first < pairs.size(); first += options_.batch_size) {
    const size_t count = std::min<size_t>(options_.batch_size, pairs.size() - first);
    const std::vector<Pair> share =
        share_of_rank(std::span(pairs).subspan(first, count), feeder.packer(), runtime_.rank(),
                      runtime_.size(), is_matched);
    for (const PassPlan& plan :
         plan_passes(share, feeder.packer(), pass_nodes(), encode_nodes, is_matched)) {
      batch.passes.push_back(
          prepare_pass(feeder, plan, dropout_seed, loss_.embedding_weight > 0, is_matched));
    }
  }
  return batch;
}

}  // namespace magnet
