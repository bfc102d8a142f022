#pragma once

#include <memory>

#include "models/layers.h"
#include "models/model.h"
#include "models/model_config.h"

namespace magnet {

// Data and control flow, each along its edges and against them.
inline constexpr int32_t kSeedEdgeTypes = 4;

// The defaults are the paper's.
struct SeedShape {
  int64_t width = 100;
  int64_t steps = 4;
  int64_t readout_width = 100;
  double embedding_std = 1;
  double attention_scale = 1;
  double gate_bias = 0;
};

// SEED's graph matching network: messages along typed edges and attention to the other graph, a
// GRU, a gated sum and a cosine. docs/seed.md has the equations.
class Seed final : public Model {
 public:
  Seed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed, const Placement& placement);

  at::Tensor encode(const GraphBatch& batch) const override;
  int64_t encoding_width() const override { return shape_.width; }
  at::Tensor match(const Encodings& encodings, const PairBatch& batch) const override;
  NodeBytes node_bytes() const override;
  // Encoding only looks rows up. Matching faces the other graph, at each step.
  Costs costs() const override { return {{4, 0}, {400, 1}}; }
  CrossAttention cross_attention(const at::Tensor& states, const PairBatch& batch) const override;

  // [2 * pairs, readout_width]: what the output layer is given, for first and then second sides.
  at::Tensor gated_sums(const at::Tensor& states, const PairBatch& batch) const;

 private:
  at::Tensor propagate(const at::Tensor& states, const PairBatch& batch, int64_t steps) const;

  SeedShape shape_;
  at::ScalarType activations_;
  Table embedding_;
  Linear ends_;         // the message layer's weights for the target, and then for the source
  at::Tensor by_type_;  // its product with each type's vector, plus its bias
  GruCell update_;
  Linear gate_, value_, output_;
};

std::unique_ptr<ModelConfig> make_seed_config();

}  // namespace magnet
