#pragma once

#include "models/kernels/segments.h"

namespace magnet {

// For each set, Σ softmax(node · query) node. Queries and the result are [sets, width], in at least
// single precision. `single_rows` has one row for each set.
at::Tensor readout(const at::Tensor& nodes, const at::Tensor& queries, const Segments& sets,
                   const Segments& single_rows);

// For each set, Σ node, in at least single precision.
at::Tensor sum_sets(const at::Tensor& nodes, const Segments& sets, const Segments& single_rows);

}  // namespace magnet
