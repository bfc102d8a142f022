#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/batch.h"
#include "models/parameters.h"

namespace magnet {

inline const std::vector<std::string> kPoolings = {"set2set", "mean", "attention"};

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
};

// `kind` is one of kPoolings, and `steps` are those of Set2Set.
std::unique_ptr<Pooling> make_pooling(const std::string& kind, Parameters& parameters,
                                      const std::string& name, int64_t width, int64_t steps);

}  // namespace magnet
