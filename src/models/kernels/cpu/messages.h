#pragma once

// No message is ever stored: the backward pass adds each one's three parts again.

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Stored, class Real>
class MessageKernel {
 public:
  static void forward(const MessageTask& task) {
    for_each_vector(task, [&](int64_t row, int64_t column, int64_t count) {
      Values sum = {};
      for_each_edge(task, row, column, count,
                    [&](int32_t /*edge*/, Values message) { sum += message < 0 ? 0 : message; });
      store(static_cast<Stored*>(task.out) + row * task.width + column, sum, count);
    });
  }

  static void backward(const MessageTask& task) {
    const int64_t width = task.width;
    Real* const d_ends = static_cast<Real*>(task.d_ends);
    Real* const d_by_type = static_cast<Real*>(task.d_by_type);
    for_each_vector(task, [&](int64_t row, int64_t column, int64_t count) {
      const Values d_out =
          load(static_cast<const Stored*>(task.d_out) + row * width + column, count);
      Values sum = {};
      for_each_edge(task, row, column, count, [&](int32_t edge, Values message) {
        const Values passed = message > 0 ? d_out : 0;
        sum += passed;
        add_to(d_ends + (2 * int64_t{task.sources[edge]} + 1) * width + column, passed, count);
        add_to(d_by_type + task.types[edge] * width + column, passed, count);
      });
      add_to(d_ends + 2 * row * width + column, sum, count);
    });
  }

 private:
  using Values = Vector<Real>;

  template <class Use>
  [[gnu::always_inline]] static void for_each_vector(const MessageTask& task, Use use) {
    for (int64_t row = task.first; row < task.first + task.rows; ++row) {
      for (int64_t column = 0; column < task.width; column += kLanesOf<Real>) {
        use(row, column, task.width - column);
      }
    }
  }

  template <class Use>
  [[gnu::always_inline]] static void for_each_edge(const MessageTask& task, int64_t row,
                                                   int64_t column, int64_t count, Use use) {
    const int64_t width = task.width;
    const Stored* const ends = static_cast<const Stored*>(task.ends) + column;
    const Real* const by_type = static_cast<const Real*>(task.by_type) + column;
    const Values target = load(ends + 2 * row * width, count);
    for (int32_t edge = task.offsets[row]; edge < task.offsets[row + 1]; ++edge) {
      use(edge, target + load(ends + (2 * int64_t{task.sources[edge]} + 1) * width, count) +
                    load(by_type + task.types[edge] * width, count));
    }
  }
};

}  // namespace
}  // namespace magnet
