#pragma once

// Set2Set's read-out: attention with one query, in which the nodes are both keys and values.

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Stored, class Real>
class ReadoutKernel {
 public:
  static void forward(const ReadoutTask& task) {
    const int64_t rows = task.rows;
    auto* const weights = static_cast<Real*>(task.weights);
    Real peak = 0;
    for (int64_t row = 0; row < rows; ++row) {
      weights[row] = dot<Real>(node(task, row), static_cast<const Real*>(task.query), task.width);
      if (row == 0 || weights[row] > peak) peak = weights[row];
    }
    Vector<Real> sums = {};
    for (int64_t row = 0; row < rows; row += kLanes) {
      const Vector<Real> logits = load(weights + row, rows - row) - peak;
      store(weights + row, power_of_two(logits * static_cast<Real>(kLog2E)), rows - row);
      sums += load(weights + row, rows - row);
    }
    const Real share = 1 / sum_of_lanes<Real>(sums);
    for (int64_t row = 0; row < rows; ++row) weights[row] *= share;
    blend(task, weights, static_cast<Real*>(task.read));
  }

  static void backward(const ReadoutTask& task) {
    const int64_t width = task.width;
    const auto* const weights = static_cast<const Real*>(task.weights);
    const auto* const query = static_cast<const Real*>(task.query);
    const auto* const d_read = static_cast<const Real*>(task.d_read);
    auto* const d_logits = static_cast<Real*>(thread_scratch(task.rows * sizeof(Real)));
    const Real mean = dot<Real>(d_read, static_cast<const Real*>(task.read), width);
    for (int64_t row = 0; row < task.rows; ++row) {
      const Real weight = weights[row];
      const Real d_logit = weight * (dot<Real>(node(task, row), d_read, width) - mean);
      d_logits[row] = d_logit;
      for (int64_t at = 0; at < width; at += kLanes) {
        store(static_cast<Stored*>(task.d_nodes) + row * width + at,
              weight * load(d_read + at, width - at) + d_logit * load(query + at, width - at),
              width - at);
      }
    }
    blend(task, d_logits, static_cast<Real*>(task.d_query));
  }

 private:
  static constexpr int64_t kLanes = kLanesOf<Real>;

  static const Stored* node(const ReadoutTask& task, int64_t row) {
    return static_cast<const Stored*>(task.nodes) + row * task.width;
  }

  static void blend(const ReadoutTask& task, const Real* weights, Real* result) {
    // Rows go in blocks, which stay in the cache while each column of vectors is summed.
    constexpr int64_t kRows = 16;
    const int64_t width = task.width;
    for (int64_t first = 0; first < task.rows; first += kRows) {
      const int64_t last = smaller(first + kRows, task.rows);
      for (int64_t at = 0; at < width; at += kLanes) {
        Vector<Real> sum = {};
        for (int64_t row = first; row < last; ++row) {
          sum += weights[row] * load(node(task, row) + at, width - at);
        }
        store(result + at, first == 0 ? sum : sum + load(result + at, width - at), width - at);
      }
    }
  }
};

}  // namespace
}  // namespace magnet
