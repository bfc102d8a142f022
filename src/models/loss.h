#pragma once

#include <string>

#include "base/schema.h"

namespace at {
class Tensor;
}

namespace magnet {

// The `loss` section of a config.
struct Loss {
  std::string name = "mse";
  // The logistic loss takes scale * (score - margin) as the log-odds of a clone.
  double scale = 10;
  double margin = 0.5;

  void declare(Schema& schema);

  // Summed over the pairs, so that parts from several ranks add up. Labels are 0 or 1.
  at::Tensor sum(const at::Tensor& scores, const at::Tensor& labels) const;

  // The score at which both labels cost the same.
  double neutral_score() const { return name == "mse" ? 0 : margin; }
};

}  // namespace magnet
