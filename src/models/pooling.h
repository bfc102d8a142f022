#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/batch.h"
#include "models/parameters.h"

namespace magnet {

inline const std::vector<std::string> kPoolings = {"set2set", "mean", "attention", "max"};

struct PoolingShape {
  std::string kind = "set2set";  // one of kPoolings
  int64_t set2set_steps = 3;
  int64_t readout_width = 1024;  // of max
};

// Turns each set of nodes into one vector.
class Pooling {
 public:
  Pooling() = default;
  Pooling(const Pooling&) = delete;
  Pooling& operator=(const Pooling&) = delete;
  virtual ~Pooling() = default;

  // [sets, output_width()], in the weights' precision.
  virtual at::Tensor operator()(const at::Tensor& nodes, const NodeSets& sets) const = 0;
  virtual int64_t output_width() const = 0;

  // The values that a GPU keeps of each node, for the backward pass.
  virtual int64_t kept_width() const { return 0; }
};

std::unique_ptr<Pooling> make_pooling(const PoolingShape& shape, Parameters& parameters,
                                      const std::string& name, int64_t width);

}  // namespace magnet
