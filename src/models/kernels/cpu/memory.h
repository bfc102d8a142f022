#pragma once

// Where the kernels' operands lie, and how they get into the cache in time.

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

// Of AMX's tiles, in rows and in words.
inline constexpr int64_t kTileSide = 16;

template <class Value>
struct Rows {
  Value* first = nullptr;
  int64_t stride = 0;

  Value* operator[](int64_t row) const { return first + row * stride; }
  Rows from(int64_t row, int64_t column = 0) const { return {(*this)[row] + column, stride}; }
};

// The rows at some ascending places, or all of them if `places` is null.
template <class Value>
struct PickedRows {
  Rows<Value> all;
  const int64_t* places = nullptr;

  Value* operator[](int64_t row) const { return all[places == nullptr ? row : places[row]]; }
  PickedRows from(int64_t row) const {
    return places == nullptr ? PickedRows{all.from(row)} : PickedRows{all, places + row};
  }
};

// Lays matrices out in the thread's scratch space. `plan` takes them, and is called twice: the
// first time only to add up their sizes.
class Scratch {
 public:
  template <class Plan>
  explicit Scratch(Plan plan) {
    plan(*this);
    start_ = static_cast<char*>(thread_scratch(bytes_));
    bytes_ = 0;
    plan(*this);
  }

  // Rows are whole vectors long, and there is room for whole tiles of them.
  template <class Value>
  void take(Rows<Value>& matrix, int64_t rows, int64_t columns) {
    matrix = {start_ == nullptr ? nullptr : reinterpret_cast<Value*>(start_ + bytes_),
              round_up(columns, kLanesOf<Value>)};
    bytes_ += round_up(round_up(rows, kTileSide) * matrix.stride * int64_t{sizeof(Value)}, 64);
  }

 private:
  char* start_ = nullptr;
  int64_t bytes_ = 0;
};

// Rows that will soon be packed or written. Fetched a few lines after each tile of a product, they
// arrive while it computes; fetched when needed, they would stall it.
class Lookahead {
 public:
  // Rows may lie past the end of their tensor, as prefetching never faults.
  template <class Value>
  void add(Rows<Value> matrix, int64_t rows, int64_t columns) {
    if (rows <= 0 || count_ == kMostRegions) return;
    constexpr int64_t kSize = sizeof(Value);
    regions_[count_++] = {reinterpret_cast<const char*>(matrix.first), matrix.stride * kSize,
                          columns * kSize, rows, 0};
  }

  // With the rows between the picked ones, which are few.
  template <class Value>
  void add(PickedRows<Value> matrix, int64_t rows, int64_t column, int64_t columns) {
    add(Rows<Value>{matrix[0] + column, matrix.all.stride},
        matrix.places == nullptr ? rows : matrix.places[rows - 1] - matrix.places[0] + 1, columns);
  }

  void fetch_some() {
    for (int run = 0; run < kRunsATile && current_ < count_; ++run) {
      Region& region = regions_[current_];
#pragma GCC unroll 4
      for (int64_t line = 0; line < kRunBytes; line += 64) {
        if (region.done + line < region.bytes)
          __builtin_prefetch(region.row + region.done + line, 0, 2);
      }
      region.done += kRunBytes;
      if (region.done < region.bytes) continue;
      region.done = 0;
      region.row += region.stride;
      if (--region.rows == 0) ++current_;
    }
  }

 private:
  static constexpr int64_t kRunBytes = 256;
  static constexpr int kRunsATile = 3;
  static constexpr int kMostRegions = 8;

  struct Region {
    const char* row;
    int64_t stride, bytes, rows, done;
  };

  Region regions_[kMostRegions];
  int count_ = 0;
  int current_ = 0;
};

}  // namespace
}  // namespace magnet
