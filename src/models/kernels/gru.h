#pragma once

#include "models/kernels/segments.h"

namespace magnet {

// A GRU cell's new state from its two products, [rows, 3 * width] with their biases added. With
// `sources`, which only a CPU takes, the hidden side and the state are read where those say.
at::Tensor gru_gates(const at::Tensor& input_side, const at::Tensor& hidden_side,
                     const at::Tensor& state, const Sources* sources = nullptr);

}  // namespace magnet
