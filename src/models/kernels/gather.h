#pragma once

#include <ATen/ATen.h>

namespace magnet {

// index_select where `places` may repeat. The backward pass sums over the repeats, for which bf16
// is too coarse.
inline at::Tensor gather_rows(const at::Tensor& rows, const at::Tensor& places,
                              bool repeats = true) {
  if (!repeats || !rows.requires_grad()) return rows.index_select(0, places);
  const at::ScalarType type = rows.scalar_type();
  return rows.to(at::promote_types(type, at::kFloat)).index_select(0, places).to(type);
}

}  // namespace magnet
