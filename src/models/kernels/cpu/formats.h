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
    const Vector<Word> second =
        count > kLanes ? bits(row + kLanes, count - kLanes) : Vector<Word>{};
    return neighbours(bits(row, count), second, std::make_integer_sequence<int, kLanes>());
  }

  template <class From>
  static Vector<Word> across(const From* row, int64_t stride, int64_t rows, int64_t count) {
    return join(bits(row, count), rows > 1 ? bits(row + stride, count) : Vector<Word>{});
  }

 private:
  static constexpr int kLanes = kLanesOf<float>;
  static constexpr Word kUpper = 0xffff0000;

  static Vector<Word> bits(const float* from, int64_t count) {
    return rounded_bits(load(from, count));
  }

  static Vector<Word> bits(const Bf16* from, int64_t count) {
    return __builtin_bit_cast(Vector<Word>, load(from, count));
  }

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
