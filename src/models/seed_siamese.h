#pragma once

#include "models/inputs/options.h"
#include "models/pooling.h"
#include "models/seed.h"

namespace magnet {

// SEED's messages and GRU on each graph alone, then max pooling and a fixed whitening. With no
// match between the graphs, it has an embedding. docs/seed.md has the equations.
class SiameseSeed final : public Model {
 public:
  SiameseSeed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed,
              const Placement& placement);

  // One row for each fragment.
  at::Tensor encode(const GraphBatch& batch) const override;
  int64_t encoding_width() const override { return shape_.readout_width; }
  at::Tensor embed(const at::Tensor& states, const NodeSets& fragments) const override;
  int64_t embedding_width() const override { return shape_.readout_width; }
  NodeBytes node_bytes() const override;

  // [fragments, readout_width], before the whitening.
  at::Tensor peaks(const GraphBatch& batch) const;

  // Sets the whitening from the peaks of some fragments, a matrix for each class.
  void whiten(std::span<const at::Tensor> classes);

 private:
  bool has_own_match() const override { return false; }

  SeedShape shape_;
  at::ScalarType activations_;
  Table embedding_;
  Linear ends_;
  at::Tensor by_type_;
  GruCell update_;
  std::unique_ptr<Pooling> pool_;
  at::Tensor styles_;  // [directions, readout_width], in which clones differ
  at::Tensor common_;  // [1, readout_width], the direction of the mean
};

// The same graphs and rows, packed as SiameseSeed needs them.
InputOptions siamese_inputs(InputOptions inputs);

}  // namespace magnet
