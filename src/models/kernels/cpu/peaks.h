#pragma once

// The largest value of each column of a linear layer, over each set of rows. The layer's own result
// is never stored, and only the rows that hold a peak take part in the backward pass.

#include "models/kernels/cpu/linear.h"

namespace magnet {
namespace {

template <class Stored, class Format, class Real = typename Format::Real>
class PeakKernel {
 public:
  static void forward(const PeakTask& task) {
    const int32_t* const offsets = task.offsets;
    const Rows x{static_cast<const Stored*>(task.x), task.in};
    const Rows peaks{static_cast<Real*>(task.peaks), task.out};
    const Rows places{static_cast<Real*>(task.places), task.out};
    int64_t set = 0;
    const auto keep_larger = [&](int64_t row, int64_t first, int64_t count, const Real* sums) {
      if (row == 0) set = 0;
      if (offsets[0] + row == offsets[set + 1]) ++set;
      const auto place = static_cast<Real>(offsets[0] + row - offsets[set]);
      Real *const best = peaks[set] + first, *const where = places[set] + first;
      for (int64_t at = 0; at < count; at += kLanes) {
        const int64_t left = count - at;
        const Vector<Real> values = load(sums + at);
        if (place == 0) {
          store(best + at, values, left);
          store(where + at, Vector<Real>{}, left);
          continue;
        }
        const Vector<Real> before = load(best + at, left);
        // A value that is not a number wins, so that the step is seen to have failed.
        const auto wins = ~(values <= before) & (before <= kInfinity);
        store(best + at, wins ? values : before, left);
        store(where + at, wins ? place : load(where + at, left), left);
      }
    };
    LinearKernel<Stored, Format>::multiply_rows(
        x.from(offsets[0]), {static_cast<const Real*>(task.weight), task.in}, {},
        offsets[task.sets] - offsets[0], task.in, task.out, keep_larger);
  }

  static void backward(const PeakTask& task) {
    const int64_t in = task.in;
    const auto add_scaled = [&](void* to, int64_t row, Real scale, const auto* from) {
      if (to == nullptr) return;
      Real* const sums = static_cast<Real*>(to) + row * in;
      for (int64_t at = 0; at < in; at += kLanes) {
        add_to(sums + at, scale * load(from + at, in - at), in - at);
      }
    };
    for (int64_t set = 0; set < task.sets; ++set) {
      const Real* const places = static_cast<const Real*>(task.places) + set * task.out;
      const Real* const d_peaks = static_cast<const Real*>(task.d_peaks) + set * task.out;
      for (int64_t column = task.first; column < task.first + task.columns; ++column) {
        const int64_t row = task.offsets[set] + static_cast<int64_t>(places[column]);
        add_scaled(task.d_x, row, d_peaks[column],
                   static_cast<const Real*>(task.weight) + column * in);
        add_scaled(task.d_weight, column, d_peaks[column],
                   static_cast<const Stored*>(task.x) + row * in);
      }
    }
  }

 private:
  static constexpr int64_t kLanes = kLanesOf<Real>;
  static constexpr Real kInfinity = __builtin_inff();
};

}  // namespace
}  // namespace magnet
