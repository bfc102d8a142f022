#pragma once

// Weighted sums of rows. Each reads its operands once, where ATen would make a pass for every term.

#include "models/kernels/cpu/kernels.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Stored, class Real>
void spread(const SpreadTask& task) {
  // Several vectors of a row share the reading of each entry.
  constexpr int kAtOnce = 4;
  constexpr int64_t kLanes = kLanesOf<Real>;
  const SpreadTask own = task;  // which the stores cannot alias
  const auto part = [&](int64_t row, int64_t first, auto left) {
    const auto read = [&](const void* rows, int64_t number, int i) {
      return load(static_cast<const Stored*>(rows) + number * own.width + first + i * kLanes,
                  left - i * kLanes);
    };
    Vector<Real> sums[kAtOnce] = {};
    const int32_t last = own.offsets == nullptr ? 0 : own.offsets[row + 1];
    for (int32_t entry = last == 0 ? 0 : own.offsets[row]; entry < last; ++entry) {
      const Real weight = real_of(static_cast<const Stored*>(own.weights)[entry]);
#pragma GCC unroll 4
      for (int i = 0; i < kAtOnce; ++i) sums[i] += weight * read(own.from, own.columns[entry], i);
    }
#pragma GCC unroll 4
    for (int i = 0; i < kAtOnce; ++i) {
      if (own.plus != nullptr) sums[i] += read(own.plus, row, i);
      if (own.gate != nullptr) sums[i] = read(own.gate, row, i) <= 0 ? 0 : sums[i];
      store(static_cast<Stored*>(own.out) + row * own.width + first + i * kLanes, sums[i],
            left - i * kLanes);
    }
  };
  for (int64_t row = 0; row < own.rows; ++row) {
    for_each_vector<Real, kAtOnce>(own.width, [&](int64_t at, auto left) { part(row, at, left); });
  }
}

template <class Stored, class Real>
void blend(const BlendTask& task) {
  const BlendTask own = task;
  const auto scale = static_cast<Real>(own.scale);
  for (int64_t row = 0; row < own.rows; ++row) {
    for_each_vector<Real>(own.width, [&](int64_t column, auto left) {
      const int64_t at = row * own.width + column;
      const auto read = [&](const void* values, int64_t place) {
        return load(static_cast<const Stored*>(values) + place, left);
      };
      Vector<Real> values = scale * read(own.x, at);
      if (own.tape != nullptr) values *= read(own.tape, own.places[row] + column);
      if (own.plus != nullptr) values += read(own.plus, at);
      store(static_cast<Stored*>(own.out) + at, values, left);
    });
  }
}

}  // namespace
}  // namespace magnet
