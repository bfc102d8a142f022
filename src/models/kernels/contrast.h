#pragma once

#include "models/batch.h"

namespace magnet {

at::Tensor unit_rows(const at::Tensor& states);

// [messages, states - means], side by side. A node's mean is that of the states of its partner
// graph, weighted by the softmax of `scale` times their cosines with its own.
at::Tensor beside_contrast(const at::Tensor& messages, const at::Tensor& states,
                           const PairBatch& batch, double scale);

// The same from general operations, as on a GPU.
at::Tensor composed_contrast(const at::Tensor& messages, const at::Tensor& states,
                             const PairBatch& batch, double scale);

}  // namespace magnet
