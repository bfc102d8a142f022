#pragma once

// SEED's match term for both graphs of one pair, while their rows are in the cache.

#include "models/kernels/cpu/attention.h"

namespace magnet {
namespace {

template <class Stored, class Format>
class ContrastKernel {
  using Real = typename Format::Real;

 public:
  static void forward(const ContrastTask& task) {
    const int64_t width = task.width;
    for_each_row(task, [&](int64_t at) {
      const Real factor = inverse_length(task, at);
      for_each_vector<Real>(width, [&](int64_t column, auto count) {
        store(to(task.units, at + column), load(from(task.states, at + column), count) * factor,
              count);
      });
    });
    for (int side = 0; side < 2; ++side) AttentionHead<Stored, Format>::forward(head(task, side));
    for_each_row(task, [&](int64_t at) {
      for_each_vector<Real>(width, [&](int64_t column, auto count) {
        const auto read = [&](const void* rows) { return load(from(rows, at + column), count); };
        store(to(task.out, 2 * at + column), read(task.messages), count);
        store(to(task.out, 2 * at + width + column), read(task.states) - read(task.means), count);
      });
    });
  }

  // The attention is differentiated as if it were added, and its sign is put right at the end.
  static void backward(const ContrastTask& task) {
    const int64_t width = task.width;
    for_each_row(task, [&](int64_t at) {
      for_each_vector<Real>(width, [&](int64_t column, auto count) {
        const Stored* const d_out = from(task.d_out, 2 * at + column);
        store(to(task.d_messages, at + column), load(d_out, count), count);
        store(to(task.d_means, at + column), load(d_out + width, count), count);
        store(to(task.d_units, at + column), Vector<Real>{}, count);
        store(to(task.d_states, at + column), Vector<Real>{}, count);
      });
    });
    for (int side = 0; side < 2; ++side) AttentionHead<Stored, Format>::backward(head(task, side));
    for_each_row(task, [&](int64_t at) {
      const Real factor = inverse_length(task, at);
      const Real along = dot<Real>(from(task.units, at), from(task.d_units, at), width);
      for_each_vector<Real>(width, [&](int64_t column, auto count) {
        const auto read = [&](const void* rows) { return load(from(rows, at + column), count); };
        const Vector<Real> by_unit = (read(task.d_units) - along * read(task.units)) * factor;
        store(to(task.d_states, at + column), read(task.d_means) - read(task.d_states) - by_unit,
              count);
      });
    });
  }

 private:
  static const Stored* from(const void* values, int64_t at) {
    return static_cast<const Stored*>(values) + at;
  }

  static Stored* to(void* values, int64_t at) { return static_cast<Stored*>(values) + at; }

  static Real inverse_length(const ContrastTask& task, int64_t at) {
    const Stored* const row = from(task.states, at);
    return static_cast<Real>(
        1 / __builtin_sqrt(dot<Real>(row, row, task.width) + ContrastTask::kLeastSquaredLength));
  }

  // Gives the place of each row's first value.
  template <class Use>
  [[gnu::always_inline]] static void for_each_row(const ContrastTask& task, Use use) {
    for (const ContrastTask::Side& side : task.sides) {
      for (int64_t row = side.first; row < side.first + side.rows; ++row) use(row * task.width);
    }
  }

  static HeadTask head(const ContrastTask& task, int side) {
    const ContrastTask::Side &own = task.sides[side], &other = task.sides[1 - side];
    const auto rows = [&](void* values, const ContrastTask::Side& of) {
      return values == nullptr ? nullptr : to(values, of.first * task.width);
    };
    return {.queries = own.rows,
            .keys = other.rows,
            .size = task.width,
            .stride = task.width,
            .scale = task.scale,
            .q = rows(task.units, own),
            .k = rows(task.units, other),
            .v = from(task.states, other.first * task.width),
            .out = rows(task.means, own),
            .log_sums = static_cast<Real*>(task.log_sums) + own.first,
            .d_out = rows(task.d_means, own),
            .d_q = rows(task.d_units, own),
            .d_k = rows(task.d_units, other),
            .d_v = rows(task.d_states, other),
            .adds = true};
  }
};

}  // namespace
}  // namespace magnet
