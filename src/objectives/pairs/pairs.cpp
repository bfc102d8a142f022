// Learning from labelled pairs: each pair's score is pulled towards its label.

#include <ATen/ATen.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "data/pair_order.h"
#include "eval/class_pairs.h"
#include "objectives/pairs/cosines.h"
#include "objectives/pairs/passes.h"
#include "objectives/pairs/retrieved.h"
#include "objectives/pairs/tiles.h"

namespace magnet {
namespace {

constexpr uint64_t kMatchingStream = 0xd1;
// Encoding this many times more than is needed deserves a warning.
constexpr double kWastefulFactor = 3;
constexpr const char* kRetrievedName = "retrieved";

// Which pairs make up a step.
struct PairSampling {
  std::string sampler = "random";
  int64_t block_fragments = 8;
  int64_t negatives = 4;

  bool retrieves() const { return sampler == kRetrievedName; }
  bool draws_groups() const { return sampler == "block" || sampler == "neighbours"; }

  // A block's pairs come fragment by fragment, so a small part of them touches most of the block.
  void warn_if_blocks_outgrow(int64_t batch_size) const {
    const double fitting = 0.5 + std::sqrt(0.25 + 2 * static_cast<double>(batch_size));
    const auto touched = static_cast<double>(std::min(block_fragments, batch_size + 1));
    if (sampler != "block" || touched < kWastefulFactor * fitting) return;
    log_warning(
        "a block of {} fragments has far more pairs than a batch takes, so steps will be slow: set "
        "train.block_fragments={}, or train.batch_size={}",
        block_fragments, static_cast<int64_t>(fitting),
        block_fragments * (block_fragments - 1) / 2);
  }

  void declare(Schema& schema) {
    schema.text("train.sampler", sampler, {"random", "neighbours", "block", kRetrievedName});
    // A fragment's gradient is summed over its pairs in the activations' type, and bf16 runs out of
    // digits at a few hundred.
    schema.integer("train.block_fragments", block_fragments, 2, 128)
        .may_change(Change::on_resume, [this] { return sampler == "random" || retrieves(); });
    schema.integer("train.negatives", negatives, 1, 64);
  }

  // Of the split's own pairs, or those that its classes imply.
  std::unique_ptr<Sampler> listed(const Dataset& data, const std::string& split,
                                  uint64_t seed) const {
    if (sampler == "neighbours") return make_neighbour_sampler(data, split, seed, block_fragments);
    if (sampler == "block") return make_block_sampler(data, split, seed, block_fragments);
    return std::make_unique<PairOrder>(data, split, seed);
  }
};

class PairObjective final : public Objective {
 public:
  PairObjective(const Lesson& lesson, PairLoss loss, const PairSampling& sampling)
      : lesson_(lesson), loss_(std::move(loss)), draws_groups_(sampling.draws_groups()) {
    sampling.warn_if_blocks_outgrow(lesson.batch_size);
    if (sampling.retrieves()) {
      retrieved_.emplace(lesson, sampling.negatives);
    } else {
      listed_ = sampling.listed(lesson.set.data, lesson.set.split, lesson.seed);
    }
  }

  void begin(const Model& model, const Runtime& runtime, const ScoringOptions& scoring) override {
    if (retrieved_) retrieved_->retrieve(model, runtime, scoring);
  }

  NamedTensors state() const override {
    return retrieved_ ? NamedTensors{{kRetrievedName, retrieved_->table()}} : NamedTensors();
  }

  void restore(const NamedTensors& state) override {
    if (retrieved_) retrieved_->restore(state.at(kRetrievedName));
  }

  // The last may be short, so that no pair is seen twice.
  int64_t steps_in_epoch() const override {
    return (pairs_in_epoch() + lesson_.step_size() - 1) / lesson_.step_size();
  }

  Packing plan(const Turn& turn, const PassLimits& limits) override {
    const int64_t first = turn.index * lesson_.step_size();
    Sampler& sampler = retrieved_ ? *retrieved_ : *listed_;
    std::vector<Pair> pairs =
        sampler.read(turn.epoch, first, std::min(lesson_.step_size(), pairs_in_epoch() - first));
    return [this, pairs = std::move(pairs), turn, limits] {
      std::unique_ptr<Work> work = pack(pairs, turn, limits);
      for (const Pair& pair : pairs) work->digest += mix(pair.a, pair.b);
      return work;
    };
  }

 private:
  int64_t pairs_in_epoch() const {
    return retrieved_ ? retrieved_->count() : lesson_.set.data.split(lesson_.set.split).pairs;
  }

  std::unique_ptr<Work> pack(std::span<const Pair> pairs, const Turn& turn,
                             const PassLimits& limits) const {
    const bool matches = turn.step > loss_.embedding_steps;
    // Its match would give the same cosines, but pool a fragment again for each of its pairs.
    if (!lesson_.model_matches && loss_.matched_share == 1) {
      return pack_cosines(pairs, loss_, loss_.embedding_weight + (matches ? 1 : 0), lesson_, limits,
                          lesson_.dropout_seed(turn));
    }
    auto work = std::make_unique<PairWork>();
    work->loss = loss_;
    const uint64_t matching_seed = mix(mix(lesson_.seed, kMatchingStream), turn.step);
    const IsMatched is_matched = [&](const Pair& pair) {
      return matches &&
             Random(mix(mix(matching_seed, pair.a), pair.b)).fraction() < loss_.matched_share;
    };
    work->pairs = pairs.size();
    const Packer& packer = lesson_.feeder.packer();
    for (size_t first = 0; first < pairs.size(); first += lesson_.batch_size) {
      const size_t count = std::min<size_t>(lesson_.batch_size, pairs.size() - first);
      std::vector<Pair> share = share_of_rank(pairs.subspan(first, count), packer, lesson_.costs,
                                              lesson_.rank, lesson_.ranks, is_matched);
      const int64_t encode_nodes = limits.pass_nodes * limits.encoded_passes;
      if (draws_groups_) order_in_tiles(share, packer, encode_nodes);
      const std::vector<PassPlan> plans =
          plan_passes(share, packer, limits.pass_nodes, encode_nodes, is_matched);
      if (draws_groups_ && !has_warned_) warn_of_repeats(plans, limits);
      for (const PassPlan& plan : plans) {
        work->passes.push_back(prepare_pass(lesson_.feeder, plan, lesson_.dropout_seed(turn),
                                            loss_.embedding_weight > 0, is_matched));
      }
    }
    return work;
  }

  void warn_of_repeats(std::span<const PassPlan> plans, const PassLimits& limits) const {
    const double encodings = encodings_of_a_fragment(plans);
    if (encodings < kWastefulFactor || has_warned_.exchange(true)) return;
    log_warning(
        "a group of train.block_fragments does not fit in one pass, so a step encodes each "
        "fragment {:.0f} times: lower that key, or raise train.pass_nodes from {}",
        encodings, limits.pass_nodes);
  }

  Lesson lesson_;
  PairLoss loss_;
  bool draws_groups_;
  mutable std::atomic<bool> has_warned_ = false;
  std::unique_ptr<Sampler> listed_;
  std::optional<RetrievedPairs> retrieved_;
};

class PairConfig final : public ObjectiveConfig {
 public:
  explicit PairConfig(const std::string& name) : loss_{.name = name} {}

  void declare(Schema& schema) override {
    loss_.declare(schema);
    sampling_.declare(schema);
  }

  void check(const ModelConfig& model, int64_t /*step_size*/) const override {
    loss_.check();
    if (model.has_embedding()) return;
    if (loss_.embedding_weight > 0) {
      throw InputError("this model has no embedding, so loss.embedding_weight must be 0");
    }
    if (sampling_.retrieves()) {
      throw InputError("this model has no embedding, which train.sampler=retrieved needs");
    }
  }

  std::vector<uint32_t> fragments(const Dataset& data, const std::string& split) const override {
    if (sampling_.retrieves()) {
      if (members_by_class(data, split).size() > 1) return data.members_of(split);
      throw InputError("split {} has fewer than two classes, which train.sampler=retrieved needs",
                       split);
    }
    const SplitInfo& info = data.split(split);
    if (info.pairs > 0) return data.fragments_of(split);
    if (info.lost_pairs > 0) {
      throw InputError(
          "split {} has no pairs with the graphs that the model reads; the data set's .jsonl files "
          "say why",
          split);
    }
    throw InputError(
        "split {} has no pairs, which loss.name={} needs; configs/contrastive.yaml learns from "
        "classes, and configs/adapt.yaml without labels",
        split, loss_.name);
  }

  void rehearse(const Dataset& data, const std::string& split) const override {
    fragments(data, split);
    if (sampling_.sampler == "block") sampling_.listed(data, split, 0);
  }

  std::unique_ptr<Objective> build(const Lesson& lesson) const override {
    return std::make_unique<PairObjective>(lesson, loss_, sampling_);
  }

  std::string unit() const override { return "pair"; }
  std::optional<int64_t> steps_before_matching() const override { return loss_.embedding_steps; }
  std::string metric() const override { return "f1"; }
  double neutral_score() const override { return loss_.neutral_score(); }

  std::optional<double> loss_on(const ScoredPairs& scored) const override {
    const at::Tensor labels = upload_labels(scored.pairs, {at::kCPU, at::kDouble});
    return loss_.sum(at::tensor(scored.scores).to(at::kDouble), labels).item<double>() /
           static_cast<double>(scored.pairs.size());
  }

 private:
  PairLoss loss_;
  PairSampling sampling_;
};

}  // namespace

std::unique_ptr<ObjectiveConfig> make_pairs_objective(const std::string& name) {
  return std::make_unique<PairConfig>(name);
}

}  // namespace magnet
