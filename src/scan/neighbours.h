#pragma once

#include <ATen/core/Tensor.h>

#include "dist/communicator.h"

namespace magnet::scan {

// [queries, count]: the rows of `targets` with the highest cosines, best first, or -1 where none
// was found. Both hold vectors of length one. Past `exact_up_to` targets, a build with Faiss
// searches an index. A collective.
at::Tensor nearest_rows(const at::Tensor& queries, const at::Tensor& targets, int64_t count,
                        int64_t exact_up_to, Communicator& ranks);

}  // namespace magnet::scan
