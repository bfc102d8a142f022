#pragma once

// Learning from groups: each instance is compared with every other of the step, on any rank, by the
// cosine of their embeddings. An objective of this family says only what those cosines cost.

#include "objectives/contrast/groups.h"
#include "objectives/objective.h"

namespace magnet {

// Of some anchors with all instances of the step. Each tensor is [anchors, instances].
struct Cosines {
  at::Tensor values;
  at::Tensor positives;  // bool. Each anchor has some, and is not one of them
  at::Tensor negatives;  // bool. An anchor may have none

  // [anchors, 1]. With nothing to take, the first two give a number far below any other.
  static at::Tensor log_sum_exp(const at::Tensor& terms, const at::Tensor& among);
  static at::Tensor largest(const at::Tensor& terms, const at::Tensor& among);
  static at::Tensor mean(const at::Tensor& terms, const at::Tensor& among);
};

class ContrastConfig : public ObjectiveConfig {
 public:
  // One loss for each anchor.
  virtual at::Tensor losses(const Cosines& cosines) const = 0;

  void declare(Schema& schema) final;
  void check(const ModelConfig& model, int64_t step_size) const final;
  std::vector<uint32_t> fragments(const Dataset& data, const std::string& split) const final;
  std::unique_ptr<Objective> build(const Lesson& lesson) const final;
  double part_weight() const { return part_weight_; }
  std::string unit() const final { return "fragment"; }
  std::string metric() const final { return "map_at_r"; }

 private:
  virtual void declare_loss(Schema& schema) = 0;

  GroupOptions groups_;
  double part_weight_ = 0;
};

// A rank's share of the batch.
std::unique_ptr<Work> pack_contrast(const ContrastConfig& config, const GroupedBatch& batch,
                                    const Lesson& lesson, const PassLimits& limits,
                                    std::optional<uint64_t> dropout_seed);

}  // namespace magnet
