#pragma once

// The loss of a step whose embeddings consist of parts, each an embedding in its own right.

#include <c10/util/FunctionRef.h>

#include <vector>

#include "base/schema.h"
#include "objectives/contrast/cosines.h"

namespace magnet {

struct PartOptions {
  double weight = 0;
  double lexical_share = 0;  // of the last part

  void declare(Schema& schema);
};

// The sum over the anchors. `cosines_of` compares them with all, given a vector for each instance,
// and `losses` is the objective's.
at::Tensor loss_with_parts(const at::Tensor& units, const std::vector<int64_t>& widths,
                           const PartOptions& options, bool has_classes,
                           c10::function_ref<Cosines(const at::Tensor&)> cosines_of,
                           c10::function_ref<at::Tensor(const Cosines&)> losses);

}  // namespace magnet
