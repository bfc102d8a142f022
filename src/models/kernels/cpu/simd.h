#pragma once

// Vectors as wide as the instruction set for which the including file is compiled. Everything here
// has internal linkage and calls no inline library function: the linker must never hand AVX-512
// code to a caller that was compiled for less.

#include <cstdint>

namespace magnet {
namespace {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
inline constexpr int kTileVectors = 4;  // with 6 rows, 24 of the 32 registers accumulate
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
inline constexpr int kTileVectors = 2;
#else
inline constexpr int kVectorBytes = 16;
inline constexpr int kTileVectors = 2;
#endif
inline constexpr int kTileRows = 6;

template <class Real>
struct Simd {
  using Vector [[gnu::vector_size(kVectorBytes), gnu::may_alias]] = Real;
  static constexpr int64_t kLanes = kVectorBytes / sizeof(Real);
};
template <class Real>
using Vector = typename Simd<Real>::Vector;

template <class Real>
Vector<Real>& vector_at(Real* aligned) {
  return *reinterpret_cast<Vector<Real>*>(aligned);
}

inline int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// bf16 is the upper half of an fp32.
enum class Bf16 : uint16_t {};

inline void convert(Bf16 from, float& to) {
  to = __builtin_bit_cast(float, static_cast<uint32_t>(from) << 16);
}

inline void convert(float from, Bf16& to) {
  const auto bits = __builtin_bit_cast(uint32_t, from);
  const uint32_t to_nearest_even = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  to = static_cast<Bf16>(__builtin_isnan(from) ? 0x7fc0 : to_nearest_even);
}

template <class Real>
void convert(Real from, Real& to) {
  to = from;
}

// e^x for x <= 0, as 2^n e^r with a small r. Within two units in the last place.
inline Vector<float> exponential(Vector<float> x) {
  // Far below anything that a sum of at least 1 can register, yet no product becomes subnormal.
  constexpr float kLowest = -60;
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  x = x < kLowest ? kLowest : x;
  const Vector<float> shifted = x * 1.44269504F + kRounder;
  const Vector<float> n = shifted - kRounder;
  const Vector<float> r = x - n * 0.693359375F + n * 2.12194440e-4F;  // ln 2, in two parts
  Vector<float> series = r * (1.F / 5040) + 1.F / 720;
  series = series * r + 1.F / 120;
  series = series * r + 1.F / 24;
  series = series * r + 1.F / 6;
  series = series * r + 0.5F;
  series = series * r + 1;
  series = series * r + 1;
  const auto power_of_two = (__builtin_bit_cast(Vector<uint32_t>, shifted) + 127) << 23;
  return series * __builtin_bit_cast(Vector<float>, power_of_two);
}

inline Vector<double> exponential(Vector<double> x) {
  for (int lane = 0; lane < Simd<double>::kLanes; ++lane) x[lane] = __builtin_exp(x[lane]);
  return x;
}

// C = A B, or C += A B. A is read one value at a time, so it may have any layout; rows of B and C
// are aligned, and whole vectors long.
template <class Real>
struct Product {
  const Real* a;
  int64_t a_row_stride;
  int64_t a_column_stride;
  Real* b;
  int64_t b_stride;
  Real* c;
  int64_t c_stride;
  int64_t depth;
  bool accumulate = false;

  void compute(int64_t rows, int64_t columns) const { strips<kTileVectors>(rows, 0, columns); }

 private:
  static constexpr int64_t kLanes = Simd<Real>::kLanes;

  template <int Vectors>
  void strips(int64_t rows, int64_t column, int64_t columns) const {
    for (; column + Vectors * kLanes <= columns; column += Vectors * kLanes) {
      int64_t row = 0;
      for (; row + kTileRows <= rows; row += kTileRows) tile<kTileRows, Vectors>(row, column);
      for (; row + 2 <= rows; row += 2) tile<2, Vectors>(row, column);
      if (row < rows) tile<1, Vectors>(row, column);
    }
    if constexpr (Vectors > 1) strips<Vectors - 1>(rows, column, columns);
  }

  // The loops over the tile are unrolled, so that its sums live in registers.
  template <int Rows, int Vectors>
  void tile(int64_t row, int64_t column) const {
    Vector<Real> sums[Rows][Vectors] = {};
    const Real* left = a + row * a_row_stride;
    Real* right = b + column;
    for (int64_t step = 0; step < depth; ++step, left += a_column_stride, right += b_stride) {
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
        for (int j = 0; j < Vectors; ++j) {
          sums[i][j] += left[i * a_row_stride] * vector_at(right + j * kLanes);
        }
      }
    }
    Real* const first = c + row * c_stride + column;
    const int64_t stride = c_stride;
    const bool adds = accumulate;
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j < Vectors; ++j) {
        Vector<Real>& result = vector_at(first + i * stride + j * kLanes);
        result = adds ? result + sums[i][j] : sums[i][j];
      }
    }
  }
};

}  // namespace
}  // namespace magnet
