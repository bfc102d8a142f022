#pragma once

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Real>
void scatter(const ScatterTask& task) {
  const int64_t width = task.width;
  for (int64_t row = 0; row < task.rows; ++row) {
    const Real* const from = static_cast<const Real*>(task.from) + row * width;
    for (int32_t entry = task.offsets[row]; entry < task.offsets[row + 1]; ++entry) {
      if (task.d_weights != nullptr) {
        const Real* const values = static_cast<const Real*>(task.values);
        static_cast<Real*>(task.d_weights)[entry] =
            dot<Real>(from, values + task.columns[entry] * width, width);
      }
      if (task.table == nullptr) continue;
      const Real weight = static_cast<const Real*>(task.weights)[entry];
      Real* const to = static_cast<Real*>(task.table) + task.columns[entry] * width;
      for_each_vector<Real>(width, [&](int64_t at, auto left) {
        add_to(to + at, weight * load(from + at, left), left);
      });
    }
  }
}

}  // namespace
}  // namespace magnet
