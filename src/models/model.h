#pragma once

#include <ATen/core/Tensor.h>

#include "models/batch.h"
#include "models/parameters.h"

namespace magnet {

// A clone detector, as training and evaluation see it.
class Model {
 public:
  explicit Model(uint64_t seed) : parameters_(seed) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  // [nodes, encoding_width()]. A fragment's rows do not depend on what else is in the batch.
  virtual at::Tensor encode(const GraphBatch& graphs) const = 0;
  virtual int64_t encoding_width() const = 0;

  // [pairs] scores from -1 to 1, higher for clones.
  virtual at::Tensor match(const at::Tensor& encodings, const PairBatch& pairs) const = 0;

  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }

 private:
  Parameters parameters_;
};

}  // namespace magnet
