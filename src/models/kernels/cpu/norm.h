#pragma once

// y = z · weight + bias, where z = (x - mean) / deviation over each row.

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Stored, class Real>
class NormKernel {
 public:
  static void forward(const NormTask& task) {
    const int64_t width = task.width;
    const Real share = Real{1} / static_cast<Real>(width);
    const auto *const weight = static_cast<const Real*>(task.weight), *const bias =
                                                                          static_cast<const Real*>(
                                                                              task.bias);
    // The last vector's lanes past the row read as zero, and must stay so.
    Values inside = {};
    for (int64_t lane = 0; lane < width % kLanesOf<Real>; ++lane) inside[lane] = 1;
    for (int64_t row = 0; row < task.rows; ++row) {
      const Stored* const x = static_cast<const Stored*>(task.x) + row * width;
      Values sums = {}, squares = {};
      for_each_vector<Real>(width, [&](int64_t at, auto left) { sums += load(x + at, left); });
      const Real mean = sum_of_lanes<Real>(sums) * share;
      for_each_vector<Real>(width, [&](int64_t at, auto left) {
        Values centred = load(x + at, left) - mean;
        if (left < kLanesOf<Real>) centred *= inside;
        squares += centred * centred;
      });
      const Real factor =
          1 / root(sum_of_lanes<Real>(squares) * share + static_cast<Real>(NormTask::kEpsilon));
      Stored* const y = static_cast<Stored*>(task.y) + row * width;
      for_each_vector<Real>(width, [&](int64_t at, auto left) {
        const Values z = (load(x + at, left) - mean) * factor;
        store(y + at, z * load(weight + at, left) + load(bias + at, left), left);
      });
      static_cast<Real*>(task.moments)[2 * row] = mean;
      static_cast<Real*>(task.moments)[2 * row + 1] = factor;
    }
  }

  // With g = d_y · weight: d_x = (g - mean(g) - z mean(g z)) / deviation.
  static void backward(const NormTask& task) {
    const int64_t width = task.width;
    const Real share = Real{1} / static_cast<Real>(width);
    const auto* const weight = static_cast<const Real*>(task.weight);
    auto *const d_weight = static_cast<Real*>(task.d_weight), *const d_bias =
                                                                  static_cast<Real*>(task.d_bias);
    for (int64_t row = 0; row < task.rows; ++row) {
      const Stored* const x = static_cast<const Stored*>(task.x) + row * width;
      const Stored* const d_y = static_cast<const Stored*>(task.d_y) + row * width;
      const Real mean = static_cast<const Real*>(task.moments)[2 * row];
      const Real factor = static_cast<const Real*>(task.moments)[2 * row + 1];
      Values sums = {}, products = {};
      for_each_vector<Real>(width, [&](int64_t at, auto left) {
        const Values z = (load(x + at, left) - mean) * factor, given = load(d_y + at, left);
        const Values g = given * load(weight + at, left);
        sums += g;
        products += g * z;
        add_to(d_weight + at, given * z, left);
        add_to(d_bias + at, given, left);
      });
      const Real mean_g = sum_of_lanes<Real>(sums) * share;
      const Real mean_gz = sum_of_lanes<Real>(products) * share;
      Stored* const d_x = static_cast<Stored*>(task.d_x) + row * width;
      for_each_vector<Real>(width, [&](int64_t at, auto left) {
        const Values z = (load(x + at, left) - mean) * factor;
        const Values g = load(d_y + at, left) * load(weight + at, left);
        store(d_x + at, (g - mean_g - z * mean_gz) * factor, left);
      });
    }
  }

 private:
  using Values = Vector<Real>;

  static float root(float square) { return __builtin_sqrtf(square); }
  static double root(double square) { return __builtin_sqrt(square); }
};

}  // namespace
}  // namespace magnet
