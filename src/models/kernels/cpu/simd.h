#pragma once

// Vectors as wide as the instruction set for which the including file is compiled. Everything here
// has internal linkage and calls no inline library function: the linker must never hand AVX-512
// code to a caller that was compiled for less.

#ifdef __AVX512BW__
#include <immintrin.h>
#endif

#include <cstdint>
#include <type_traits>
#include <utility>

namespace magnet {
namespace {

// Tests define the macro to run the logic of the AVX-512 kernels on any processor.
#if defined(__AVX512F__) || defined(MAGNET_EMULATE_AVX512)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

template <class Value, int Bytes>
struct Simd {
  using Vector [[gnu::vector_size(Bytes)]] = Value;
};
template <class Value, int Bytes = kVectorBytes>
using Vector = typename Simd<Value, Bytes>::Vector;

template <class Value>
inline constexpr int64_t kLanesOf = kVectorBytes / sizeof(Value);

// bf16 is the upper half of an fp32.
enum class Bf16 : uint16_t {};

template <class Value>
auto real_of(Value value) {
  if constexpr (std::is_same_v<Value, Bf16>) {
    return __builtin_bit_cast(float, static_cast<uint32_t>(value) << 16);
  } else {
    return value;
  }
}

constexpr int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

constexpr int64_t round_up(int64_t count, int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

[[maybe_unused]] constexpr uint64_t first_bits(int64_t count) {
  return (uint64_t{1} << count) - 1;
}

// The first `bytes` bytes, at most a whole `Packed`, and zeros after them.
template <class Packed>
[[gnu::always_inline]] inline Packed load_bytes(const void* from, int64_t bytes) {
  if (bytes >= int64_t{sizeof(Packed)}) [[likely]] {
    Packed whole;
    __builtin_memcpy(&whole, from, sizeof whole);
    return whole;
  }
  if (bytes <= 0) return Packed{};
#ifdef __AVX512BW__
  // A width that the lanes do not divide meets this in every row, and memcpy would be a call.
  if constexpr (sizeof(Packed) == 64) {
    return __builtin_bit_cast(Packed, _mm512_maskz_loadu_epi8(first_bits(bytes), from));
  } else if constexpr (sizeof(Packed) == 32) {
    return __builtin_bit_cast(Packed, _mm256_maskz_loadu_epi8(first_bits(bytes), from));
  }
#endif
  Packed part = {};
  __builtin_memcpy(&part, from, bytes);
  return part;
}

template <class Packed>
[[gnu::always_inline]] inline void store_bytes(void* to, Packed packed, int64_t bytes) {
  if (bytes >= int64_t{sizeof(Packed)}) [[likely]] {
    __builtin_memcpy(to, &packed, sizeof packed);
  } else if (bytes > 0) {
#ifdef __AVX512BW__
    if constexpr (sizeof(Packed) == 64) {
      return _mm512_mask_storeu_epi8(to, first_bits(bytes), __builtin_bit_cast(__m512i, packed));
    } else if constexpr (sizeof(Packed) == 32) {
      return _mm256_mask_storeu_epi8(to, first_bits(bytes), __builtin_bit_cast(__m256i, packed));
    }
#endif
    const Packed part = packed;
    __builtin_memcpy(to, &part, bytes);
  }
}

// With the nearest bf16 in the upper half, ties to even. The NaNs that arithmetic makes stay NaNs.
inline Vector<uint32_t> rounded_bits(Vector<float> values) {
  const auto bits = __builtin_bit_cast(Vector<uint32_t>, values);
  return bits + 0x7fff + (bits >> 16 & 1);
}

// These read or write one vector, or `count` values if that is fewer. Other lanes read as zero.
template <class Value>
  requires std::is_arithmetic_v<Value>
[[gnu::always_inline]] inline auto load(const Value* from, int64_t count = kLanesOf<Value>) {
  return load_bytes<Vector<Value>>(from, count * int64_t{sizeof(Value)});
}

[[gnu::always_inline]] inline Vector<float> load(const Bf16* from,
                                                 int64_t count = kLanesOf<float>) {
  const auto halves = load_bytes<Vector<uint16_t, kVectorBytes / 2>>(from, 2 * count);
#ifdef __AVX512BW__  // GCC would widen each half of the vector by itself
  const auto words = __builtin_bit_cast(
      Vector<uint32_t>, _mm512_maskz_cvtepu16_epi32(0xffff, __builtin_bit_cast(__m256i, halves)));
#else
  const auto words = __builtin_convertvector(halves, Vector<uint32_t>);
#endif
  return __builtin_bit_cast(Vector<float>, words << 16);
}

template <class Value, class Values>
  requires std::is_arithmetic_v<Value>
[[gnu::always_inline]] inline void store(Value* to, Values values,
                                         int64_t count = kLanesOf<Value>) {
  store_bytes(to, values, count * int64_t{sizeof(Value)});
}

[[gnu::always_inline]] inline void store(Bf16* to, Vector<float> values,
                                         int64_t count = kLanesOf<float>) {
  using Halves = Vector<uint16_t, kVectorBytes / 2>;
#ifdef __AVX512BF16__
  store_bytes(to, __builtin_bit_cast(Halves, _mm512_cvtneps_pbh(values)), 2 * count);
#else
  store_bytes(to, __builtin_convertvector(rounded_bits(values) >> 16, Halves), 2 * count);
#endif
}

// Two vectors side by side, which in bf16 take one conversion and one store.
template <class Value, class Values>
[[gnu::always_inline]] inline void store_two(Value* to, Values first, Values second,
                                             int64_t count) {
#ifdef __AVX512BF16__
  if constexpr (std::is_same_v<Value, Bf16>)
    return store_bytes(to, _mm512_cvtne2ps_pbh(second, first), 2 * count);
#endif
  constexpr int64_t kLanes = sizeof first / sizeof first[0];
  store(to, first, count);
  store(to + kLanes, second, count - kLanes);
}

template <class Value, class Values>
[[gnu::always_inline]] inline void add_to(Value* to, Values values, int64_t count) {
  store(to, load(to, count) + values, count);
}

// Calls use(at, left) for each run of so many vectors among `count` values. For whole ones `left`
// is a constant, so that their loads and stores need no test.
template <class Real, int Vectors = 1, class Use>
[[gnu::always_inline]] inline void for_each_vector(int64_t count, Use use) {
  constexpr std::integral_constant<int64_t, Vectors * kLanesOf<Real>> kWhole;
  int64_t at = 0;
  for (; at + kWhole <= count; at += kWhole) use(at, kWhole);
  if (at < count) use(at, count - at);
}

template <class Real, int Bytes = kVectorBytes>
Real sum_of_lanes(Vector<Real, Bytes> values) {
  if constexpr (Bytes == 2 * sizeof(Real)) {
    return values[0] + values[1];
  } else {
    Vector<Real, Bytes / 2> halves[2];
    __builtin_memcpy(halves, &values, Bytes);
    return sum_of_lanes<Real, Bytes / 2>(halves[0] + halves[1]);
  }
}

template <class Real, class A, class B>
Real dot(const A* a, const B* b, int64_t count) {
  Vector<Real> sums = {};
  for_each_vector<Real>(
      count, [&](int64_t at, auto left) { sums += load(a + at, left) * load(b + at, left); });
  return sum_of_lanes<Real>(sums);
}

// Exchanges the blocks off the diagonal, of half the square and then of ever smaller ones.
template <int Block, class Row, int... Lane>
[[gnu::always_inline]] inline void transpose(Row* rows, std::integer_sequence<int, Lane...> lanes) {
  constexpr int kCount = sizeof...(Lane);
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) {
    if ((i & Block) != 0) continue;
    const Row upper = rows[i];
    const Row lower = rows[i + Block];
    rows[i] =
        __builtin_shufflevector(upper, lower, (Lane & Block ? kCount + Lane - Block : Lane)...);
    rows[i + Block] =
        __builtin_shufflevector(upper, lower, (Lane & Block ? kCount + Lane : Lane + Block)...);
  }
  if constexpr (Block > 1) transpose<Block / 2>(rows, lanes);
}

// Makes the comparison one instruction where there is one. A NaN in `x` stays.
template <class Values>
[[gnu::always_inline]] inline Values at_least(Values x, Values lowest) {
#ifdef __AVX512F__
  if constexpr (std::is_same_v<Values, Vector<float>>)
    return _mm512_maskz_max_ps(0xffff, lowest, x);
#endif
  return x < lowest ? lowest : x;
}

inline constexpr double kLog2E = 1.4426950408889634;

// 2^x for x up to 60, as 2^n 2^r with r from 0 to 1. Within two units in the last place of fp32,
// or within a fiftieth of one of bf16 if that is the `Result`.
template <class Result = float>
[[gnu::always_inline]] inline Vector<float> power_of_two(Vector<float> x) {
  // Far below anything that a sum of at least 1 can register, yet no product becomes subnormal.
  constexpr float kLowest = -80;
  x = at_least(x, Vector<float>{} + kLowest);
#ifdef __AVX512DQ__
  const Vector<float> r = _mm512_maskz_reduce_ps(0xffff, x, _MM_FROUND_TO_NEG_INF);
#else
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  const Vector<float> shifted = (x - 0.5F) + kRounder;
  const Vector<float> r = x - (shifted - kRounder);
#endif
  // The polynomials with the least relative error that give 1 at 0.
  Vector<float> power;
  if constexpr (std::is_same_v<Result, Bf16>) {
    power = (r * 0.0770670937F + 0.227644935F) * r + 0.695116799F;
  } else {
    power = (((r * 0.00186713088F + 0.00901702859F) * r + 0.0557999143F) * r + 0.24016445F) * r +
            0.693151312F;
  }
  power = power * r + 1;
#ifdef __AVX512DQ__
  return _mm512_maskz_scalef_ps(0xffff, power, x);
#else
  const auto exponent = __builtin_bit_cast(Vector<uint32_t>, shifted) << 23;
  return __builtin_bit_cast(Vector<float>, __builtin_bit_cast(Vector<uint32_t>, power) + exponent);
#endif
}

template <class Result = double>
Vector<double> power_of_two(Vector<double> x) {
  for (int lane = 0; lane < kLanesOf<double>; ++lane) x[lane] = __builtin_exp2(x[lane]);
  return x;
}

}  // namespace
}  // namespace magnet
