#pragma once

// Products in AMX's tile registers, each of which holds 16 vectors. One instruction multiplies two
// tiles of bf16 pairs, in the layout of Bf16Pairs, and adds the result to a third.

#include "models/kernels/cpu/formats.h"
#include "models/kernels/cpu/memory.h"

namespace magnet {
namespace {

struct Bf16Tiles : Bf16Pairs {
  static constexpr int64_t kPadding = kTileSide;
};

#ifdef __AVX512BF16__

// In each kernel, since oneDNN may have used the tiles in between.
inline void shape_tiles() {
  struct alignas(64) Shapes {
    uint8_t palette = 1;
    uint8_t unused[15] = {};
    uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
    uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
  };
  static constexpr Shapes kShapes;
  asm volatile("ldtilecfg %0" : : "m"(kShapes));
}

// GCC's intrinsics take no template argument for a tile, and do not say that they read memory.
template <int Tile, class Value>
void load_tile(Rows<Value> from) {
  asm volatile("tileloadd (%0,%1,4), %%tmm%c2"
               :
               : "r"(from.first), "r"(from.stride), "i"(Tile)
               : "memory");
}

template <int Tile>
void store_tile(Rows<float> to) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,4)"
               :
               : "r"(to.first), "r"(to.stride), "i"(Tile)
               : "memory");
}

template <int Tile>
void clear_tile() {
  asm volatile("tilezero %%tmm%c0" : : "i"(Tile));
}

template <int Sums, int Left, int Right>
void multiply_tiles() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(Left), "i"(Right));
}

#else  // The same in ordinary instructions, with which tests run the logic on any processor.

inline thread_local Vector<uint32_t> tile_rows[8][kTileSide];

inline void shape_tiles() {}

template <int Tile, class Value>
void load_tile(Rows<Value> from) {
  for (int row = 0; row < kTileSide; ++row)
    __builtin_memcpy(&tile_rows[Tile][row], from[row], kVectorBytes);
}

template <int Tile>
void store_tile(Rows<float> to) {
  for (int row = 0; row < kTileSide; ++row) store(to[row], tile_rows[Tile][row]);
}

template <int Tile>
void clear_tile() {
  __builtin_memset(tile_rows[Tile], 0, sizeof tile_rows[Tile]);
}

template <int Sums, int Left, int Right>
void multiply_tiles() {
  for (int row = 0; row < kTileSide; ++row) {
    auto sums = __builtin_bit_cast(Vector<float>, tile_rows[Sums][row]);
    for (int word = 0; word < kLanesOf<float>; ++word)
      sums = Bf16Pairs::multiply_add(sums, tile_rows[Left][row][word], tile_rows[Right][word]);
    tile_rows[Sums][row] = __builtin_bit_cast(Vector<uint32_t>, sums);
  }
}

#endif

// C = A B or C += A B, for a C of one or two tiles each way. Tiles 0 to 3 hold C, 4 and 5 hold A,
// and 6 and 7 hold B.
template <bool Tall, bool Wide>
void multiply_in_tiles(Rows<const uint32_t> a, Rows<uint32_t> b, Rows<float> c, int64_t words,
                       bool adds) {
  const auto for_each_part = [&](auto use) {
    use.template operator()<0>(c);
    if constexpr (Wide) use.template operator()<1>(c.from(0, kTileSide));
    if constexpr (Tall) use.template operator()<2>(c.from(kTileSide));
    if constexpr (Tall && Wide) use.template operator()<3>(c.from(kTileSide, kTileSide));
  };
  for_each_part(
      [&]<int Tile>(Rows<float> part) { adds ? load_tile<Tile>(part) : clear_tile<Tile>(); });
  for (int64_t word = 0; word < words; word += kTileSide) {
    load_tile<4>(a.from(0, word));
    load_tile<6>(b.from(word));
    multiply_tiles<0, 4, 6>();
    if constexpr (Wide) {
      load_tile<7>(b.from(word, kTileSide));
      multiply_tiles<1, 4, 7>();
    }
    if constexpr (Tall) {
      load_tile<5>(a.from(kTileSide, word));
      multiply_tiles<2, 5, 6>();
      if constexpr (Wide) multiply_tiles<3, 5, 7>();
    }
  }
  for_each_part([]<int Tile>(Rows<float> part) { store_tile<Tile>(part); });
}

}  // namespace
}  // namespace magnet
