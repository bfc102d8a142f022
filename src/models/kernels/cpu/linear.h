#pragma once

// A linear layer, for many rows and a weight that fits the second-level cache. The weight is packed
// (and narrowed) once a call; the rows stream past it, and get bias and ReLU on their way out.

#include "models/kernels/cpu/products.h"

namespace magnet {
namespace {

template <class Stored, class Format>
class LinearKernel : Products<Format> {
  using Base = Products<Format>;
  using Base::kBlockRows, Base::kLanes, Base::kStrip, Base::words;
  using typename Base::Real, typename Base::Word;

 public:
  // Calls finish(row, rows, column, columns, sums) with each block of x Wᵀ. A column's rows come in
  // order. `to` is only fetched ahead, and may be null.
  template <class Finish>
  static void multiply_rows(Rows<const Stored> x, Rows<const Real> weight, Rows<Stored> to,
                            int64_t rows, int64_t in, int64_t out, Finish finish) {
    const auto pack = [&](int64_t first, int64_t count, Rows<Word> panel) {
      Base::pack_transposed(weight.from(first), count, in, panel);
    };
    stream(x, to, rows, in, out, pack, finish);
  }

  static void forward(const LinearTask& task) {
    const Rows y{static_cast<Stored*>(task.y), task.y_stride};
    const auto* const bias = static_cast<const Real*>(task.bias);
    multiply_rows({static_cast<const Stored*>(task.x), task.in},
                  {static_cast<const Real*>(task.weight), task.in}, y, task.rows, task.in, task.out,
                  [&](int64_t row, int64_t rows, int64_t first, int64_t count, Rows<Real> sums) {
                    write(sums, rows, count, bias == nullptr ? bias : bias + first, task.relu,
                          y.from(row, first));
                  });
  }

  static void input_gradient(const LinearTask& task) {
    const Rows weight{static_cast<const Real*>(task.weight), task.in};
    const Rows d_x{static_cast<Stored*>(task.d_x), task.in};
    stream(
        {static_cast<const Stored*>(task.d_y), task.y_stride}, d_x, task.rows, task.out, task.in,
        [&](int64_t first, int64_t count, Rows<Word> panel) {
          Base::pack_across(weight.from(0, first), task.out, count, panel);
        },
        [&](int64_t row, int64_t rows, int64_t first, int64_t count, Rows<Real> sums) {
          write(sums, rows, count, nullptr, false, d_x.from(row, first));
        });
  }

  // dW += dYᵀ X, over one block of rows after another.
  static void weight_gradient(const LinearTask& task) {
    constexpr int64_t kWords = Base::kMostTransposedWords;
    Base::prepare();
    const Rows x{static_cast<const Stored*>(task.x), task.in};
    const Rows d_y{static_cast<const Stored*>(task.d_y), task.y_stride};
    // AMX turns the left operand for each product, and so takes all columns in one.
    const int64_t wide = Base::kUsesAmx ? spread_over_cache(task.in) : kStrip;
    const int64_t strips = round_up(task.in, wide) / wide;
    Rows<Word> panels, left;
    Rows<Real> sums;
    Scratch([&](Scratch& scratch) {
      scratch.take(panels, strips * kWords, wide);
      scratch.take(left, kWords, spread_over_cache(task.out));
      scratch.take(sums, task.out, task.in);
    });
    for (int64_t first = 0; first < task.rows; first += kWords * Base::kDepth) {
      const int64_t count = smaller(kWords * Base::kDepth, task.rows - first);
      Base::pack_across(d_y.from(first), count, task.out, left);
      if (task.d_bias != nullptr) add_rows(d_y.from(first), count, task.out, task.d_bias);
      for (int64_t strip = 0; strip < strips; ++strip) {
        Base::pack_across(x.from(first, strip * wide), count, smaller(wide, task.in - strip * wide),
                          panels.from(strip * kWords));
      }
      Lookahead ahead;
      const int64_t next = smaller(count, task.rows - first - count);
      ahead.add(d_y.from(first + count), next, task.out);
      ahead.add(x.from(first + count), next, task.in);
      for (int64_t row = 0; row < task.out; row += kBlockRows) {
        for (int64_t strip = 0; strip < strips; ++strip) {
          Base::multiply(ahead, Base::transposed(left.from(0, row)), panels.from(strip * kWords),
                         sums.from(row, strip * wide), smaller(kBlockRows, task.out - row), count,
                         smaller(wide, task.in - strip * wide), first > 0);
        }
      }
    }
    const Rows d_weight{static_cast<Real*>(task.d_weight), task.in};
    for (int64_t row = 0; row < task.out && task.rows > 0; ++row) {
      add_rows(sums.from(row), 1, task.in, d_weight[row]);
    }
  }

 private:
  static constexpr int64_t kPackedWeightBytes = 256 << 10;

  // An odd number of cache lines, so that a column does not fall into a few of the cache's sets.
  static int64_t spread_over_cache(int64_t columns) {
    constexpr int64_t kLine = 64 / sizeof(Word);
    return round_up(columns, 2 * kLine) + kLine;
  }

  template <class From>
  static void add_rows(Rows<From> from, int64_t rows, int64_t columns, void* total) {
    for_each_vector<Real>(columns, [&](int64_t at, auto left) {
      Vector<Real> sum = {};
      for (int64_t row = 0; row < rows; ++row) sum += load(from[row] + at, left);
      add_to(static_cast<Real*>(total) + at, sum, left);
    });
  }

  // from [rows, depth] times B, where `pack` writes a strip of B's columns.
  template <class Pack, class Finish>
  static void stream(Rows<const Stored> from, Rows<Stored> to, int64_t rows, int64_t depth,
                     int64_t columns, Pack pack, Finish finish) {
    const int64_t panel_rows = round_up(words(depth), kLanes);
    Base::prepare();
    const int64_t fitting = round_up(1 + kPackedWeightBytes / (panel_rows * sizeof(Word)), kStrip);
    const int64_t chunk = smaller(fitting, round_up(columns, kStrip));
    Rows<Word> panels, left;
    Rows<Real> sums;
    Scratch([&](Scratch& scratch) {
      scratch.take(panels, chunk / kStrip * panel_rows, kStrip);
      scratch.take(left, kBlockRows, spread_over_cache(words(depth)));
      scratch.take(sums, kBlockRows, spread_over_cache(chunk));
    });
    for (int64_t first = 0; first < columns; first += chunk) {
      const int64_t width = smaller(chunk, columns - first);
      const auto panel = [&](int64_t at) { return panels.from(at / kStrip * panel_rows); };
      for (int64_t at = 0; at < width; at += kStrip) {
        pack(first + at, smaller(kStrip, width - at), panel(at));
      }
      for (int64_t row = 0; row < rows; row += kBlockRows) {
        const int64_t height = smaller(kBlockRows, rows - row);
        // Rows that are already words need no packing.
        typename Base::Left operand = Base::as_is(left);
        if constexpr (std::is_same_v<Stored, Word>) {
          operand = {from[row], from.stride, 1};
        } else {
          Base::pack_along(from.from(row), height, depth, left);
        }
        Lookahead ahead;
        ahead.add(from.from(row + height), height, depth);
        if (to.first != nullptr) ahead.add(to.from(row, first), height, width);
        for (int64_t at = 0; at < width; at += kStrip) {
          Base::multiply(ahead, operand, panel(at), sums.from(0, at), height, depth,
                         smaller(kStrip, width - at));
        }
        finish(row, height, first, width, sums);
      }
    }
  }

  static void write(Rows<Real> sums, int64_t rows, int64_t count, const Real* bias, bool relu,
                    Rows<Stored> to) {
    const Vector<Real> lowest = Vector<Real>{} + (relu ? 0 : -static_cast<Real>(__builtin_inf()));
    // Row by row, in whole cache lines: a column of `to` may fall into a few of the cache's sets.
    for (int64_t row = 0; row < rows; ++row) {
      const Real* const from = sums[row];
      Stored* const into = to[row];
      for_each_vector<Real, 2>(count, [&](int64_t at, auto left) {
        const auto value = [&](int64_t lane) {
          const Vector<Real> sum = load(from + at + lane, left - lane);
          return at_least(bias == nullptr ? sum : sum + load(bias + at + lane, left - lane),
                          lowest);
        };
        store_two(into + at, value(0), value(kLanes), left);
      });
    }
  }
};

}  // namespace
}  // namespace magnet
