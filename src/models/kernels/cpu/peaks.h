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
    const auto keep_larger = [&](int64_t row, int64_t rows, int64_t first, int64_t count,
                                 Rows<Real> sums) {
      const int64_t begin = offsets[0] + row, end = begin + rows;
      if (row == 0) set = 0;
      for (int64_t at = begin; at < end; at = smaller(end, offsets[set + 1])) {
        if (at == offsets[set + 1]) ++set;
        raise(sums.from(at - begin), smaller(end, offsets[set + 1]) - at, count, at - offsets[set],
              peaks[set] + first, places[set] + first);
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
      for_each_vector<Real>(in, [&](int64_t at, auto left) {
        add_to(sums + at, scale * load(from + at, left), left);
      });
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

  // With some rows of one set, the first of which has the given place in it.
  static void raise(Rows<Real> sums, int64_t rows, int64_t count, int64_t first_place, Real* peaks,
                    Real* places) {
    constexpr int kAtOnce = kTileVectors;  // each is a chain of dependent instructions
    for (int64_t first = 0; first < count; first += kAtOnce * kLanes) {
      Vector<Real> best[kAtOnce], where[kAtOnce], faults[kAtOnce] = {};
#pragma GCC unroll 4
      for (int i = 0; i < kAtOnce; ++i) {
        const int64_t at = first + i * kLanes;
        best[i] = load(first_place == 0 ? sums[0] + at : peaks + at, count - at);
        where[i] = load(places + at, first_place == 0 ? 0 : count - at);
      }
      Vector<Real> place = Vector<Real>{} + static_cast<Real>(first_place);
      for (int64_t row = 0; row < rows; ++row, place += 1) {
#pragma GCC unroll 4
        for (int i = 0; i < kAtOnce; ++i) {
          const Vector<Real> values = load(sums[row] + first + i * kLanes);
          where[i] = values > best[i] ? place : where[i];
          best[i] = at_least(best[i], values);
          faults[i] += 0 * values;  // so that the step is seen to have failed
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < kAtOnce; ++i) {
        const int64_t at = first + i * kLanes;
        store(peaks + at, best[i] + faults[i], count - at);
        store(places + at, where[i], count - at);
      }
    }
  }
};

}  // namespace
}  // namespace magnet
