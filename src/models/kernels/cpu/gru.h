#pragma once

// r = σ(i_r + h_r), z = σ(i_z + h_z), n = tanh(i_n + r h_n), out = n + z (state - n).
// The backward pass computes the gates again, so none is stored.

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Stored, class Real>
class GruKernel {
 public:
  static void forward(const GruTask& task) {
    for_each_gate(task, [&](const Place& at, const Gates& gates) {
      store(static_cast<Stored*>(task.out) + at.row, gates.n + gates.z * (gates.state - gates.n),
            at.count);
    });
  }

  static void backward(const GruTask& task) {
    for_each_gate(task, [&](const Place& at, const Gates& gates) {
      const auto [r, z, n, hidden_n, state] = gates;
      const Values d_out = load(static_cast<const Stored*>(task.d_out) + at.row, at.count);
      const Values d_n = d_out * (1 - z) * (1 - n * n);
      const Values d_z = d_out * (state - n) * z * (1 - z);
      const Values d_r = d_n * hidden_n * r * (1 - r);
      Stored* const d_input = static_cast<Stored*>(task.d_input_side) + at.input_side;
      store(d_input, d_r, at.count);
      store(d_input + task.width, d_z, at.count);
      store(d_input + 2 * task.width, d_n, at.count);
      Stored* const d_hidden = static_cast<Stored*>(task.d_hidden_side) + at.hidden_side;
      add_to(d_hidden, d_r, at.count);
      add_to(d_hidden + task.width, d_z, at.count);
      add_to(d_hidden + 2 * task.width, d_n * r, at.count);
      add_to(static_cast<Stored*>(task.d_state) + at.source, d_out * z, at.count);
    });
  }

 private:
  using Values = Vector<Real>;

  struct Gates {
    Values r, z, n, hidden_n, state;
  };

  // Of one vector, in each kind of operand.
  struct Place {
    int64_t row, source, input_side, hidden_side, count;
  };

  static Values sigmoid(Values x) {
    constexpr Real kHighest = 60;
    const Values exponent = x * static_cast<Real>(-kLog2E);
    return 1 / (1 + power_of_two<Stored>(exponent > kHighest ? kHighest : exponent));
  }

  template <class Use>
  static void for_each_gate(const GruTask& task, Use use) {
    const int64_t width = task.width;
    for (int64_t row = 0; row < task.rows; ++row) {
      const int64_t source = task.sources[row];
      for (int64_t column = 0; column < width; column += kLanesOf<Real>) {
        const Place at{row * width + column, source * width + column, 3 * row * width + column,
                       3 * source * width + column, width - column};
        const auto input = [&](int gate) {
          return load(static_cast<const Stored*>(task.input_side) + at.input_side + gate * width,
                      at.count);
        };
        const auto hidden = [&](int gate) {
          return load(static_cast<const Stored*>(task.hidden_side) + at.hidden_side + gate * width,
                      at.count);
        };
        const Values r = sigmoid(input(0) + hidden(0));
        use(at,
            Gates{r, sigmoid(input(1) + hidden(1)), 2 * sigmoid(2 * (input(2) + r * hidden(2))) - 1,
                  hidden(2), load(static_cast<const Stored*>(task.state) + at.source, at.count)});
      }
    }
  }
};

}  // namespace
}  // namespace magnet
