#pragma once

#include <string>

#include "base/schema.h"
#include "models/parameters.h"

namespace magnet {

// A pattern names a weight, or the layer that holds it, and may have a shell's wildcards.
struct OptimizerOptions {
  double learning_rate = 5e-4;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double clip_norm = 0;  // zero for no clipping
  double weight_decay = 0;
  Schema::Words rates;   // each PATTERN:FACTOR
  Schema::Words frozen;  // patterns

  void declare(Schema& schema);

  // Throws InputError at an entry of `rates` that is not of that form.
  void check() const;

  // Freezes the weights that it names. Throws InputError at a pattern that names none, and if
  // nothing is left to train.
  void apply_to(Parameters& parameters) const;

  // Of the learning rate. The last pattern that fits decides.
  double rate_factor(const std::string& weight) const;
};

}  // namespace magnet
