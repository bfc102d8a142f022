#pragma once

// How the operands of a product are held. A word has kDepth values that are consecutive along the
// dimension over which the product sums.

#ifdef __AVX512BF16__
#include <immintrin.h>
#endif

#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Value>
struct Plain {
  using Real = Value;
  using Word = Value;
  static constexpr int64_t kDepth = 1;
  static constexpr int64_t kPadding = 1;  // products read and write rows in multiples of this

  static Vector<Real> multiply_add(Vector<Real> sums, Word left, Vector<Word> right) {
    return sums + left * right;
  }

  // Words of values that follow each other in a row, of which `count` are left.
  template <class From>
  static Vector<Word> along(const From* row, int64_t count) {
    return load(row, count);
  }

  // Words of values that stand below each other, in rows of which `rows` are left.
  template <class From>
  static Vector<Word> across(const From* row, int64_t /*stride*/, int64_t /*rows*/, int64_t count) {
    return load(row, count);
  }
};

// For AVX512-BF16, whose one instruction adds two bf16 products to each fp32 lane.
struct Bf16Pairs {
  using Real = float;
  using Word = uint32_t;
  static constexpr int64_t kDepth = 2;
  static constexpr int64_t kPadding = 1;

  static Vector<float> multiply_add(Vector<float> sums, Word left, Vector<Word> right) {
    const Vector<Word> lefts = Vector<Word>{} + left;
#ifdef __AVX512BF16__
    return _mm512_dpbf16_ps(sums, __builtin_bit_cast(__m512bh, lefts),
                            __builtin_bit_cast(__m512bh, right));
#else
    const auto real = [](Vector<Word> bits) { return __builtin_bit_cast(Vector<float>, bits); };
    return sums + real(lefts & kUpper) * real(right & kUpper) +
           real(lefts << 16) * real(right << 16);
#endif
  }

  static Vector<Word> along(const Bf16* row, int64_t count) {
    return load_bytes<Vector<Word>>(row, 2 * count);
  }

  static Vector<Word> along(const float* row, int64_t count) {
    return side_by_side(load(row, count), load(row + kLanes, count - kLanes));
  }

  template <class From>
  static Vector<Word> across(const From* row, int64_t stride, int64_t rows, int64_t count) {
    const auto upper = load(row, count), lower = load(row + stride, rows > 1 ? count : 0);
    if constexpr (std::is_same_v<From, float>) return interleaved(upper, lower);
    return join(__builtin_bit_cast(Vector<Word>, upper), __builtin_bit_cast(Vector<Word>, lower));
  }

  static Vector<Word> side_by_side(Vector<float> first, Vector<float> second) {
#ifdef __AVX512BF16__
    return __builtin_bit_cast(Vector<Word>, _mm512_cvtne2ps_pbh(second, first));
#else
    return neighbours(rounded_bits(first), rounded_bits(second),
                      std::make_integer_sequence<int, kLanes>());
#endif
  }

  static Vector<Word> interleaved(Vector<float> first, Vector<float> second) {
#ifdef __AVX512BF16__
    const auto halves = __builtin_bit_cast(Vector<uint16_t>, side_by_side(first, second));
    return __builtin_bit_cast(
        Vector<Word>,
        __builtin_shufflevector(halves, halves, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
                                23, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
#else
    return join(rounded_bits(first), rounded_bits(second));
#endif
  }

 private:
  static constexpr int kLanes = kLanesOf<float>;
  static constexpr Word kUpper = 0xffff0000;

  static Vector<Word> join(Vector<Word> first, Vector<Word> second) {
    return first >> 16 | (second & kUpper);
  }

  template <int... Lane>
  static Vector<Word> neighbours(Vector<Word> a, Vector<Word> b,
                                 std::integer_sequence<int, Lane...> /*lanes*/) {
    return join(__builtin_shufflevector(a, b, (2 * Lane)...),
                __builtin_shufflevector(a, b, (2 * Lane + 1)...));
  }
};

}  // namespace
}  // namespace magnet
