#pragma once

// Learning from groups: each instance is compared with every other of the step, on any rank, by the
// cosine of their embeddings. An objective of this family says only what those cosines cost.

#include "objectives/contrast/groups.h"
#include "objectives/contrast/parts.h"
#include "objectives/objective.h"

namespace magnet {

class ContrastConfig : public ObjectiveConfig {
 public:
  // One loss for each anchor.
  virtual at::Tensor losses(const Cosines& cosines) const = 0;

  void declare(Schema& schema) final;
  void check(const ModelConfig& model, int64_t step_size) const final;
  std::vector<uint32_t> fragments(const Dataset& data, const std::string& split) const final;
  std::unique_ptr<Objective> build(const Lesson& lesson) const final;
  const PartOptions& parts() const { return parts_; }
  std::string unit() const final { return "fragment"; }
  std::string metric() const final { return "map_at_r"; }

 private:
  virtual void declare_loss(Schema& schema) = 0;

  GroupOptions groups_;
  PartOptions parts_;
};

// A rank's share of the batch.
std::unique_ptr<Work> pack_contrast(const ContrastConfig& config, const GroupedBatch& batch,
                                    const Lesson& lesson, const PassLimits& limits,
                                    std::optional<uint64_t> dropout_seed);

}  // namespace magnet
