#pragma once

#include <memory>
#include <string>

#include "models/model_config.h"
#include "models/pooling.h"

namespace magnet {

// The defaults are the paper's.
struct MagnetShape {
  int64_t width = 128;
  int64_t gcn_layers = 3;
  int64_t heads = 8;
  int64_t head_size = 64;
  int64_t ffn_width = 0;  // zero is four times the width
  double dropout = 0.1;
  double embedding_std = 1;
  double gate_bias = 0;

  // The parts that the paper's ablations take out.
  bool residual = true;
  bool self_attention = true;
  bool cross_attention = true;
  PoolingShape pooling;
  std::string head = "cosine";
};

// MAGNET: a residual GCN and self-attention over each view, gated cross-attention between the two
// fragments, Set2Set and a cosine. docs/model.md has the equations.
std::unique_ptr<Model> make_magnet(const MagnetShape& shape, int64_t vocabulary_rows, uint64_t seed,
                                   const Placement& placement);

std::unique_ptr<ModelConfig> make_magnet_config();

}  // namespace magnet
