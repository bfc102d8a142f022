#pragma once

#include <vector>

#include "models/layers.h"
#include "models/model.h"

namespace magnet::general {

// A part whose width is zero is left out.
struct Shape {
  int64_t width = 128;  // of a node
  int64_t layers = 4;
  int64_t graph_width = 768;
  int64_t bag_width = 256;
  int64_t lexical_width = 768;
  double lexical_floor = 0.2;  // the least share of a score that the lexical part has
};

// Embeds a fragment in three parts: the peaks of a network over its joint graph, a learnt bag of
// its terms, and its words themselves, hashed. Each part has length one, times the root of a share
// that a gate gives it for this fragment. So a cosine is a weighted mean of three cosines.
class Network final : public Model {
 public:
  Network(const Shape& shape, int64_t rows, uint64_t seed, const Placement& placement);

  at::Tensor encode(const GraphBatch& batch) const override;
  int64_t encoding_width() const override { return embedding_width(); }

  at::Tensor embed(const at::Tensor& states, const NodeSets& fragments) const override;
  int64_t embedding_width() const override;
  std::vector<int64_t> embedding_parts() const override;

  NodeBytes node_bytes() const override;

  // [fragments, graph_width], before they are brought to length one.
  at::Tensor peaks(const InteriorBatch& interior) const;

 private:
  struct Layer {
    LayerNorm norm;
    Linear ends;
    at::Tensor by_type;
    Linear update;
  };

  bool has_own_match() const override { return false; }
  std::vector<Layer> make_layers();
  at::Tensor shares(const at::Tensor& clues) const;

  Shape shape_;
  at::ScalarType activations_;
  Table nodes_, bag_;
  Table idf_, factors_;      // the latter has a column for the bag, and one for the lexical part
  at::Tensor role_factors_;  // likewise
  std::vector<Layer> layers_;
  LayerNorm last_norm_;
  at::Tensor peak_weight_, peak_bias_, gate_weight_, gate_bias_;
};

}  // namespace magnet::general
