#include "models/model.h"

#include <ATen/ATen.h>

namespace magnet {

at::Tensor Model::match(const Encodings& encodings, const PairBatch& pairs) const {
  const auto sides = embed(nodes_of_pairs(encodings.states, pairs), pairs.sides).chunk(2);
  return at::cosine_similarity(sides[0], sides[1]);
}

}  // namespace magnet
