#include "objectives/contrast/contrast.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "base/error.h"
#include "models/kernels/linear.h"
#include "objectives/embedding_work.h"

namespace magnet {
namespace {

// Bounds the memory of the loss, which would otherwise grow with the square of the batch.
constexpr int64_t kCosinesAtOnce = 1 << 21;

struct ContrastWork final : EmbeddingWork {
  ContrastWork(const ContrastConfig& own, const GroupedBatch& batch, const Lesson& lesson,
               const PassLimits& limits, std::optional<uint64_t> dropout_seed)
      : EmbeddingWork(batch.instances, lesson, limits, dropout_seed),
        config(own),
        has_classes(batch.has_classes),
        groups(upload_int32(batch.groups, lesson.feeder.placement().device)),
        kin(upload_int32(batch.kin, groups.device())) {
    for (const Instance& instance : batch.instances)
      digest += mix(instance.fragment, instance.copy);
  }

  LossSum descend_to(const at::Tensor& units, Descent& descent) const override {
    const int64_t count = units.size(0), step = std::max<int64_t>(1, kCosinesAtOnce / count);
    const at::Tensor numbers = at::arange(count, groups.options());
    const std::vector<int64_t> widths = descent.model().embedding_parts();
    LossSum total{{}, static_cast<size_t>(count)};
    for (int64_t first = 0; first < count; first += step) {
      const auto anchors = [&](const at::Tensor& of) { return of.slice(0, first, first + step); };
      const auto same = [&](const at::Tensor& of) { return anchors(of).unsqueeze(1) == of; };
      const at::Tensor positives = same(groups) & ~same(numbers), negatives = ~same(kin);
      const auto cosines_of = [&](const at::Tensor& vectors) {
        return Cosines{linear(anchors(vectors), vectors, {}, Activation::none), positives,
                       negatives};
      };
      const at::Tensor loss =
          loss_with_parts(units, widths, config.parts(), has_classes, cosines_of,
                          [&](const Cosines& cosines) { return config.losses(cosines); });
      descent.backward(loss);
      total.add(loss);
    }
    return total;
  }

  const ContrastConfig& config;
  bool has_classes;
  at::Tensor groups, kin;  // of the whole batch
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

std::unique_ptr<Work> pack_contrast(const ContrastConfig& config, const GroupedBatch& batch,
                                    const Lesson& lesson, const PassLimits& limits,
                                    std::optional<uint64_t> dropout_seed) {
  return std::make_unique<ContrastWork>(config, batch, lesson, limits, dropout_seed);
}

void ContrastConfig::declare(Schema& schema) {
  declare_loss(schema);
  parts_.declare(schema);
  groups_.declare(schema);
}

void ContrastConfig::check(const ModelConfig& model, int64_t step_size) const {
  constexpr int64_t kLargestStep = 1 << 16;
  if (!model.has_embedding()) {
    throw InputError("this model has no embedding, so it needs a loss.name for pairs, such as mse");
  }
  if (groups_.kinds.empty())
    throw InputError("train.groups needs classes, names, shared_names, titles or parts");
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
