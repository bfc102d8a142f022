#pragma once

// Matrix products in register tiles, and the packing of their operands.

#include "models/kernels/cpu/tiles.h"

namespace magnet {
namespace {

// 24 of AVX-512's 32 registers accumulate, and else 12 of 16.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = kVectorBytes == 64 ? 4 : 2;

template <class Format>
struct Products {
  using Real = typename Format::Real;
  using Word = typename Format::Word;
  static constexpr int64_t kDepth = Format::kDepth;
  static constexpr int64_t kLanes = kLanesOf<Real>;
  static constexpr int64_t kStrip = kTileVectors * kLanes;
  static constexpr bool kUsesAmx = std::is_same_v<Format, Bf16Tiles>;
  static constexpr int64_t kBlockRows = kUsesAmx ? 2 * kTileSide : kTileRows;

  // Before a kernel's first product.
  static void prepare() {
    if constexpr (kUsesAmx) shape_tiles();
  }

  static constexpr int64_t words(int64_t values) { return (values + kDepth - 1) / kDepth; }

  // The packers read [rows, columns], and write whole vectors, filled up with zeros.

  // To [rows, words(columns)].
  template <class From>
  static void pack_along(From from, int64_t rows, int64_t columns, Rows<Word> to) {
    for (int64_t row = 0; row < rows; ++row) {
      const auto* const values = from[row];
      for (int64_t column = 0; column < columns; column += kDepth * kLanes) {
        store(to[row] + column / kDepth, Format::along(values + column, columns - column));
      }
    }
  }

  // To [words(rows), columns].
  template <class From>
  static void pack_across(From from, int64_t rows, int64_t columns, Rows<Word> to) {
    for (int64_t row = 0; row < rows; row += kDepth) {
      const auto* const upper = from[row];
      const int64_t to_next = row + 1 < rows ? from[row + 1] - upper : 0;
      for (int64_t column = 0; column < columns; column += kLanes) {
        store(to[row / kDepth] + column,
              Format::across(upper + column, to_next, rows - row, columns - column));
      }
    }
    for (int64_t word = words(rows); word % Format::kPadding != 0; ++word) {
      for (int64_t column = 0; column < columns; column += kLanes)
        store(to[word] + column, Vector<Word>{});
    }
  }

  // To [words(columns), rows], in whole squares of vectors.
  template <class From>
  static void pack_transposed(From from, int64_t rows, int64_t columns, Rows<Word> to) {
    for (int64_t row = 0; row < rows; row += kLanes) {
      for (int64_t column = 0; column < columns; column += kDepth * kLanes) {
        Vector<Word> square[kLanes];
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) {
          square[i] = row + i < rows ? Format::along(from[row + i] + column, columns - column)
                                     : Vector<Word>{};
        }
        transpose<kLanes / 2>(square, std::make_integer_sequence<int, kLanes>());
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) store(to[column / kDepth + i] + row, square[i]);
      }
    }
  }

  // The left operand is read one word at a time, so it may lie either way.
  struct Left {
    const Word* first;
    int64_t row_stride;
    int64_t depth_stride;
  };
  static Left as_is(Rows<Word> rows) { return {rows.first, rows.stride, 1}; }
  static Left transposed(Rows<Word> rows) { return {rows.first, 1, rows.stride}; }

  // C [rows, columns] = A B, or C += A B, summed over `depth` values. It works in whole vectors,
  // and in multiples of Format::kPadding rows.
  static void multiply(Lookahead& ahead, Left a, Rows<Word> b, Rows<Real> c, int64_t rows,
                       int64_t depth, int64_t columns, bool adds = false) {
    if constexpr (kUsesAmx) {
      for (int64_t row = 0; row < rows; row += kBlockRows) {
        rows - row > kTileSide ? band<true>(ahead, a, row, b, c, words(depth), columns, adds)
                               : band<false>(ahead, a, row, b, c, words(depth), columns, adds);
      }
    } else {
      strips<kTileVectors>(ahead, a, b, c, rows, words(depth), round_up(columns, kLanes), adds);
    }
  }

  // The most that a transposed left operand may have.
  static constexpr int64_t kMostTransposedWords = 128;

 private:
  // The rows of C from `row` on that one or two of AMX's tiles hold.
  template <bool Tall>
  static void band(Lookahead& ahead, const Left& a, int64_t row, Rows<Word> b, Rows<Real> c,
                   int64_t depth, int64_t columns, bool adds) {
    Rows<const Word> left{a.first + row * a.row_stride, a.row_stride};
    alignas(64) Word turned[kBlockRows][kMostTransposedWords + kLanes];
    if (a.depth_stride != 1) {
      const Rows<Word> to{turned[0], kMostTransposedWords + kLanes};
      Products<Plain<Word>>::pack_transposed(Rows<const Word>{left.first, a.depth_stride},
                                             round_up(depth, kLanes), (Tall ? 2 : 1) * kLanes, to);
      left = {to.first, to.stride};
    }
    for (int64_t at = 0; at < columns; at += 2 * kLanes) {
      ahead.fetch_some();
      columns - at > kLanes
          ? multiply_in_tiles<Tall, true>(left, b.from(0, at), c.from(row, at), depth, adds)
          : multiply_in_tiles<Tall, false>(left, b.from(0, at), c.from(row, at), depth, adds);
    }
  }

  template <int Vectors>
  static void strips(Lookahead& ahead, const Left& a, Rows<Word> b, Rows<Real> c, int64_t rows,
                     int64_t depth, int64_t columns, bool adds) {
    for (; columns >= Vectors * kLanes; columns -= Vectors * kLanes) {
      int64_t row = 0;
      for (; row + kTileRows <= rows; row += kTileRows) {
        ahead.fetch_some();
        tile<kTileRows, Vectors>(a, row, b, c, depth, adds);
      }
      for (; row + 4 <= rows; row += 4) tile<4, Vectors>(a, row, b, c, depth, adds);
      for (; row + 2 <= rows; row += 2) tile<2, Vectors>(a, row, b, c, depth, adds);
      if (row < rows) tile<1, Vectors>(a, row, b, c, depth, adds);
      b.first += Vectors * kLanes;
      c.first += Vectors * kLanes;
    }
    if constexpr (Vectors > 1) {
      if (columns > 0) strips<Vectors - 1>(ahead, a, b, c, rows, depth, columns, adds);
    }
  }

  // The loops over the tile are unrolled, so that its sums live in registers.
  template <int Height, int Vectors>
  [[gnu::noinline]] static void tile(const Left& a, int64_t row, const Rows<Word>& b,
                                     const Rows<Real>& c, int64_t depth, bool adds) {
    Vector<Real> sums[Height][Vectors] = {};
    const Word* left = a.first + row * a.row_stride;
    const Word* right = b.first;
#pragma GCC unroll 2
    for (; depth > 0; --depth, left += a.depth_stride, right += b.stride) {
#pragma GCC unroll 8
      for (int i = 0; i < Height; ++i) {
#pragma GCC unroll 8
        for (int j = 0; j < Vectors; ++j) {
          sums[i][j] =
              Format::multiply_add(sums[i][j], left[i * a.row_stride], load(right + j * kLanes));
        }
      }
    }
    const Rows<Real> result = c.from(row);
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j < Vectors; ++j) {
        Real* const to = result[i] + j * kLanes;
        store(to, adds ? load(to) + sums[i][j] : sums[i][j]);
      }
    }
  }
};

}  // namespace
}  // namespace magnet
