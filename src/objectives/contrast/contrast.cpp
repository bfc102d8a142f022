#include "objectives/contrast/contrast.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "base/error.h"
#include "models/inputs/dealing.h"
#include "models/kernels/linear.h"

namespace magnet {
namespace {

// Finite, so that no gradient is 0 times infinity.
constexpr double kFarBelow = -1e30;
constexpr double kShortestEmbedding = 1e-12;
// Bounds the memory of the loss, which would otherwise grow with the square of the batch.
constexpr int64_t kCosinesAtOnce = 1 << 21;

struct EmbeddingPass {
  TrainingGraphs graphs;
  NodeSets instances;
  at::Tensor places;  // in the batch
  PassSize size;
};

struct ContrastWork final : Work {
  explicit ContrastWork(const ContrastConfig& own) : config(own) {}

  LossSum descend(Descent& descent) const override {
    const Model& model = descent.model();
    const at::Tensor own =
        at::zeros({groups.size(0), model.embedding_width()}, model.parameters().flat().options());
    std::vector<at::Tensor> kept(passes.size());
    for (size_t i = 0; i < passes.size(); ++i) {
      descent.pass(passes[i].size, [&] {
        const at::AutoGradMode keeps_activations(i >= first_kept);
        const at::Tensor units = embed(passes[i], descent);
        own.index_copy_(0, passes[i].places, units.detach());
        if (i >= first_kept) kept[i] = units;
      });
    }

    const at::Tensor all = descent.gather(own).detach().requires_grad_();
    LossSum loss = descend_to(all, descent);

    // The kept passes go first, and leave their memory to those that are encoded again.
    for (size_t i = passes.size(); i-- > 0;) {
      descent.pass(passes[i].size, [&] {
        const at::Tensor units =
            i >= first_kept ? std::exchange(kept[i], {}) : embed(passes[i], descent);
        descent.backward({units}, {all.grad().index_select(0, passes[i].places)});
      });
    }
    if (!descent.speaks_for_all()) loss.sum = at::Tensor();
    return loss;
  }

  static at::Tensor embed(const EmbeddingPass& pass, Descent& descent) {
    const at::Tensor vectors = descent.model().embed(descent.encode(pass.graphs), pass.instances);
    return vectors / vectors.norm(2, {1}, /*keepdim=*/true).clamp_min(kShortestEmbedding);
  }

  // Leaves the gradient of the whole batch's loss with the leaf `units`.
  LossSum descend_to(const at::Tensor& units, Descent& descent) const {
    const int64_t count = units.size(0), step = std::max<int64_t>(1, kCosinesAtOnce / count);
    const at::Tensor numbers = at::arange(count, groups.options());
    LossSum total{{}, static_cast<size_t>(count)};
    for (int64_t first = 0; first < count; first += step) {
      const auto anchors = [&](const at::Tensor& of) { return of.slice(0, first, first + step); };
      const auto same = [&](const at::Tensor& of) { return anchors(of).unsqueeze(1) == of; };
      const at::Tensor loss = config
                                  .losses({linear(anchors(units), units, {}, Activation::none),
                                           same(groups) & ~same(numbers), ~same(kin)})
                                  .sum();
      descent.backward(loss);
      total.add(loss);
    }
    return total;
  }

  const ContrastConfig& config;
  at::Tensor groups, kin;  // of the whole batch
  std::vector<EmbeddingPass> passes;
  size_t first_kept = 0;  // from this pass on, the activations wait for the backward pass
};

class ContrastObjective final : public Objective {
 public:
  ContrastObjective(const ContrastConfig& config, const Lesson& lesson, const GroupOptions& options)
      : config_(config),
        lesson_(lesson),
        sampler_(lesson.set.data, lesson.set.split, options, lesson.seed) {}

  int64_t steps_in_epoch() const override { return sampler_.batches(lesson_.step_size()); }
  bool feeds_plain_fragments() const override { return !sampler_.alters_fragments(); }

  Packing plan(const Turn& turn, const PassLimits& limits) override {
    return
        [this, batch = sampler_.read(turn.epoch, turn.index, lesson_.step_size()), turn, limits] {
          return pack_contrast(config_, batch, lesson_, limits, lesson_.dropout_seed(turn));
        };
  }

 private:
  const ContrastConfig& config_;
  Lesson lesson_;
  GroupSampler sampler_;
};

}  // namespace

at::Tensor Cosines::log_sum_exp(const at::Tensor& terms, const at::Tensor& among) {
  return terms.masked_fill(~among, kFarBelow).logsumexp(1, /*keepdim=*/true);
}

at::Tensor Cosines::largest(const at::Tensor& terms, const at::Tensor& among) {
  return terms.masked_fill(~among, kFarBelow).amax(1, /*keepdim=*/true);
}

at::Tensor Cosines::mean(const at::Tensor& terms, const at::Tensor& among) {
  return terms.masked_fill(~among, 0).sum(1, /*keepdim=*/true) / among.sum(1, /*keepdim=*/true);
}

std::unique_ptr<Work> pack_contrast(const ContrastConfig& config, const GroupedBatch& batch,
                                    const Lesson& lesson, const PassLimits& limits,
                                    std::optional<uint64_t> dropout_seed) {
  const Feeder& feeder = lesson.feeder;
  const at::Device device = feeder.placement().device;
  auto work = std::make_unique<ContrastWork>(config);
  work->groups = upload_int32(batch.groups, device);
  work->kin = upload_int32(batch.kin, device);
  for (const Instance& instance : batch.instances)
    work->digest += mix(instance.fragment, instance.copy);

  std::vector<int32_t> own =
      places_of_rank(batch.instances, feeder.packer(), lesson.costs, lesson.rank, lesson.ranks);
  // In the order of the shards, so that each is opened once.
  std::ranges::stable_sort(own, {}, [&](int32_t place) { return batch.instances[place].fragment; });
  int64_t waiting = 0;  // nodes of the passes from first_kept on
  for (size_t first = 0; first < own.size();) {
    std::vector<Instance> some;
    int64_t nodes = 0;
    for (const int32_t place : std::span(own).subspan(first)) {
      const int64_t more = feeder.packer().node_count(batch.instances[place]);
      if (!some.empty() && nodes + more > limits.pass_nodes) break;
      some.push_back(batch.instances[place]);
      nodes += more;
    }
    work->passes.push_back({feeder.training_graphs(some, dropout_seed),
                            feeder.sets(some),
                            upload_indices(std::span(own).subspan(first, some.size()), device),
                            {nodes, some.size()}});
    first += some.size();
    waiting += nodes;
    while (waiting > limits.kept_nodes && work->first_kept + 1 < work->passes.size())
      waiting -= work->passes[work->first_kept++].size.nodes;
  }
  return work;
}

void ContrastConfig::declare(Schema& schema) {
  declare_loss(schema);
  groups_.declare(schema);
}

void ContrastConfig::check(const ModelConfig& model, int64_t step_size) const {
  constexpr int64_t kLargestStep = 1 << 16;
  if (!model.has_embedding()) {
    throw InputError("this model has no embedding, so it needs a loss.name for pairs, such as mse");
  }
  if (groups_.kinds.empty()) throw InputError("train.groups needs classes, names or parts");
  // A handful has up to one more than per_class, and every batch must have room for two.
  if (const int64_t least = 2 * (groups_.per_class + 1);
      step_size < least || step_size > kLargestStep) {
    throw InputError(
        "with train.per_class={}, train.batch_size times train.accumulate must be from {} to {}, "
        "and is {}",
        groups_.per_class, least, kLargestStep, step_size);
  }
}

std::vector<uint32_t> ContrastConfig::fragments(const Dataset& data,
                                                const std::string& split) const {
  return GroupSampler(data, split, groups_, 0).fragments();
}

std::unique_ptr<Objective> ContrastConfig::build(const Lesson& lesson) const {
  return std::make_unique<ContrastObjective>(*this, lesson, groups_);
}

}  // namespace magnet
