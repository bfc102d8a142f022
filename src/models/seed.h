#pragma once

#include <memory>

#include "models/model_config.h"

namespace magnet {

// The defaults are the paper's.
struct SeedShape {
  int64_t width = 100;
  int64_t steps = 4;
  double embedding_std = 1;
  double attention_scale = 1;
};

// SEED's graph matching network: messages along typed edges and attention to the other graph, a
// GRU, a gated sum and a cosine. docs/seed.md has the equations.
std::unique_ptr<Model> make_seed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed,
                                 const Placement& placement);

std::unique_ptr<ModelConfig> make_seed_config();

}  // namespace magnet
