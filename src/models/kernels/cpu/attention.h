#pragma once

// Attention for one head, forward and backward.
//
// Queries go in blocks, and a block's scores are held as [keys, queries]. Each lane then belongs to
// one query, so the softmax needs no sums across lanes, and keys and values need no transposing.
// The backward pass computes the scores again, so memory does not grow with the square of a graph.

#include "models/kernels/cpu/products.h"

namespace magnet {
namespace {

template <class Stored, class Format>
class AttentionHead : Products<Format> {
  using Base = Products<Format>;
  using Base::as_is, Base::kLanes, Base::multiply, Base::transposed, Base::words;
  using typename Base::Real, typename Base::Word;

 public:
  static void forward(const HeadTask& task) {
    const int64_t size = task.size;
    Base::prepare();
    Rows<Word> keys, values, q_columns, packed;
    Rows<Real> scores, out;
    Scratch([&](Scratch& scratch) {
      scratch.take(keys, task.keys, words(size));
      scratch.take(values, words(task.keys), size);
      scratch.take(q_columns, round_up(words(size), kLanes), kQueries);
      scratch.take(packed, kKeys, kQueries);
      scratch.take(scores, task.keys, kQueries);
      scratch.take(out, kQueries, size);
    });
    Base::pack_along(by_key(task, task.k), task.keys, size, keys);
    Base::pack_across(by_key(task, task.v), task.keys, size, values);
    const auto to_exponent = static_cast<Real>(task.scale * kLog2E);

    for (int64_t first = 0; first < task.queries; first += kQueries) {
      const int64_t count = smaller(kQueries, task.queries - first);
      Base::pack_transposed(by_query(task, task.q).from(first), count, size, q_columns);
      Lookahead ahead;
      ahead.add(output(task, task.out).from(first), count, size);
      look_at_next_block(task, first + count, {task.q}, ahead);
      Real peaks[kQueries];
      Real sums[kQueries] = {};
      for (int64_t key = 0; key < task.keys; key += kKeys) {
        const int64_t some = smaller(kKeys, task.keys - key);
        multiply(ahead, as_is(keys.from(key)), q_columns, scores.from(key), some, size, count);
        raise_peaks(scores.from(key), some, count, peaks, key == 0);
      }
      for (int64_t i = 0; i < round_up(count, kLanes); ++i) peaks[i] *= to_exponent;
      for (int64_t key = 0; key < task.keys; key += kKeys) {
        const int64_t some = smaller(kKeys, task.keys - key);
        exponentiate(scores.from(key), counts_from(task, key), some, count, to_exponent, peaks,
                     sums);
        multiply(ahead, transposed(across(scores.from(key), some, count, packed)),
                 values.from(words(key)), out, count, some, size, key > 0);
      }
      for (int64_t i = 0; i < count; ++i) {
        write(out.from(i), 1, size, 1 / sums[i], output(task, task.out).from(first + i), false);
        if (task.log_sums == nullptr) continue;
        static_cast<Real*>(task.log_sums)[first + i] = peaks[i] + __builtin_log2(sums[i]);
      }
    }
  }

  // With P the weights: dV = Pᵀ dO, dS = P (dO Vᵀ - rowsum(dO O)), dQ = dS K and dK = dSᵀ Q.
  static void backward(const HeadTask& task) {
    const int64_t size = task.size;
    Base::prepare();
    Rows<Word> keys, key_pairs, values, q_rows, q_columns, d_out_rows, d_out_columns, packed;
    Rows<Real> d_keys, d_values, d_q, weights, d_scores;
    Scratch([&](Scratch& scratch) {
      scratch.take(keys, task.keys, words(size));
      scratch.take(values, task.keys, words(size));
      key_pairs = keys;
      if (kPaired) scratch.take(key_pairs, words(task.keys), size);
      scratch.take(d_keys, task.keys, size);
      scratch.take(d_values, task.keys, size);
      scratch.take(q_rows, words(kQueries), size);
      scratch.take(d_out_rows, words(kQueries), size);
      scratch.take(q_columns, round_up(words(size), kLanes), kQueries);
      scratch.take(d_out_columns, round_up(words(size), kLanes), kQueries);
      scratch.take(d_q, kQueries, size);
      scratch.take(weights, kKeys, kQueries);
      scratch.take(d_scores, kKeys, kQueries);
      scratch.take(packed, kKeys, kQueries);
    });
    Base::pack_along(input(task, task.k), task.keys, size, keys);
    Base::pack_along(input(task, task.v), task.keys, size, values);
    if (kPaired) Base::pack_across(input(task, task.k), task.keys, size, key_pairs);
    const auto scale = static_cast<Real>(task.scale);
    const auto to_exponent = static_cast<Real>(task.scale * kLog2E);

    for (int64_t first = 0; first < task.queries; first += kQueries) {
      const int64_t count = smaller(kQueries, task.queries - first);
      const auto q = input(task, task.q).from(first);
      const auto d_out = input(task, task.d_out).from(first);
      Base::pack_across(q, count, size, q_rows);
      Base::pack_transposed(q, count, size, q_columns);
      Base::pack_across(d_out, count, size, d_out_rows);
      Base::pack_transposed(d_out, count, size, d_out_columns);
      Lookahead ahead;
      ahead.add(output(task, task.d_q).from(first), count, size);
      if (first + count == task.queries) {
        ahead.add(output(task, task.d_k), task.keys, size);
        ahead.add(output(task, task.d_v), task.keys, size);
      }
      look_at_next_block(task, first + count, {task.q, task.d_out, task.out}, ahead);
      Real log_sums[kQueries] = {};
      Real means[kQueries] = {};
      for (int64_t i = 0; i < count; ++i) {
        log_sums[i] = static_cast<const Real*>(task.log_sums)[first + i];
        means[i] = dot<Real>(d_out[i], input(task, task.out)[first + i], size);
      }

      for (int64_t key = 0; key < task.keys; key += kKeys) {
        const int64_t some = smaller(kKeys, task.keys - key);
        Real sums[kQueries] = {};
        multiply(ahead, as_is(keys.from(key)), q_columns, weights, some, size, count);
        exponentiate(weights, counts_from(task, key), some, count, to_exponent, log_sums, sums);
        multiply(ahead, as_is(along(weights, some, count, packed)), d_out_rows, d_values.from(key),
                 some, count, size, first > 0);
        multiply(ahead, as_is(values.from(key)), d_out_columns, d_scores, some, size, count);
        through_softmax(weights, some, count, means, d_scores);
        multiply(ahead, as_is(along(d_scores, some, count, packed)), q_rows, d_keys.from(key), some,
                 count, size, first > 0);
        multiply(ahead, transposed(across(d_scores, some, count, packed)),
                 key_pairs.from(words(key)), d_q, count, some, size, key > 0);
      }
      write(d_q, count, size, scale, output(task, task.d_q).from(first), task.adds);
    }
    write(d_keys, task.keys, size, scale, output(task, task.d_k), task.adds);
    write(d_values, task.keys, size, 1, output(task, task.d_v), task.adds);
  }

 private:
  static constexpr bool kPaired = Base::kDepth > 1;
  // Whole tiles either way where that can be, and blocks that stay in the first-level cache.
  static constexpr int64_t kQueries = kVectorBytes == 64 ? 64 : 48;
  static constexpr int64_t kKeys = 48 * Base::kDepth;

  static Rows<const Stored> input(const HeadTask& task, const void* first) {
    return {static_cast<const Stored*>(first), task.stride};
  }

  static PickedRows<const Stored> by_query(const HeadTask& task, const void* first) {
    return {input(task, first), task.query_rows};
  }

  static PickedRows<const Stored> by_key(const HeadTask& task, const void* first) {
    return {input(task, first), task.key_rows};
  }

  static Rows<Stored> output(const HeadTask& task, void* first) {
    return {static_cast<Stored*>(first), task.stride};
  }

  static Rows<const Real> counts_from(const HeadTask& task, int64_t key) {
    static constexpr Real kOne = 1;
    if (task.key_counts == nullptr) return {&kOne, 0};
    return {static_cast<const Real*>(task.key_counts) + key, 1};
  }

  // After the last block of queries comes, as a rule, the next head.
  template <int Count>
  static void look_at_next_block(const HeadTask& task, int64_t first,
                                 const void* const (&operands)[Count], Lookahead& ahead) {
    const int64_t column = first < task.queries ? 0 : task.size;
    if (first == task.queries) {
      first = 0;
      ahead.add(by_key(task, task.k), task.keys, column, task.size);
      ahead.add(by_key(task, task.v), task.keys, column, task.size);
    }
    for (const void* rows : operands) {
      ahead.add(by_query(task, rows).from(first), smaller(kQueries, task.queries - first), column,
                task.size);
    }
  }

  // Sums as the operand of another product. Only pairs need packing, into `spare`.
  static Rows<Word> along(Rows<Real> sums, int64_t keys, int64_t count, Rows<Word> spare) {
    if constexpr (kPaired) {
      Base::pack_along(sums, keys, round_up(count, kLanes), spare);
      return spare;
    } else {
      return sums;
    }
  }

  static Rows<Word> across(Rows<Real> sums, int64_t keys, int64_t count, Rows<Word> spare) {
    if constexpr (kPaired) {
      Base::pack_across(sums, keys, round_up(count, kLanes), spare);
      return spare;
    } else {
      return sums;
    }
  }

  static void raise_peaks(Rows<Real> scores, int64_t keys, int64_t count, Real* peaks, bool fresh) {
    for (int64_t lane = 0; lane < count; lane += kLanes) {
      Vector<Real> even = load(fresh ? scores[0] + lane : peaks + lane);
      Vector<Real> odd = load(scores[keys - 1] + lane);
      for (int64_t key = 0; key + 1 < keys; key += 2) {
        even = at_least(even, load(scores[key] + lane));
        odd = at_least(odd, load(scores[key + 1] + lane));
      }
      store(peaks + lane, at_least(even, odd));
    }
  }

  // Replaces each score by its key's count times 2^(factor * score - offset), and adds those up for
  // each query.
  static void exponentiate(Rows<Real> scores, Rows<const Real> key_counts, int64_t keys,
                           int64_t count, Real factor, const Real* offsets, Real* sums) {
    for (int64_t lane = 0; lane < count; lane += kLanes) {
      const Vector<Real> offset = load(offsets + lane);
      Vector<Real> sum = {};
#pragma GCC unroll 4
      for (int64_t key = 0; key < keys; ++key) {
        const Vector<Real> weight =
            *key_counts[key] * power_of_two<Stored>(load(scores[key] + lane) * factor - offset);
        store(scores[key] + lane, weight);
        sum += weight;
      }
      add_to(sums + lane, sum, kLanes);
    }
  }

  static void through_softmax(Rows<Real> weights, int64_t keys, int64_t count, const Real* means,
                              Rows<Real> gradients) {
    for (int64_t lane = 0; lane < count; lane += kLanes) {
      const Vector<Real> mean = load(means + lane);
      for (int64_t key = 0; key < keys; ++key) {
        Real* const gradient = gradients[key] + lane;
        store(gradient, load(weights[key] + lane) * (load(gradient) - mean));
      }
    }
  }

  static void write(Rows<Real> from, int64_t rows, int64_t size, Real factor, Rows<Stored> to,
                    bool adds) {
    for (int64_t row = 0; row < rows; ++row) {
      for_each_vector<Real>(size, [&](int64_t at, auto left) {
        Vector<Real> values = load(from[row] + at) * factor;
        if (adds) values += load(to[row] + at, left);
        store(to[row] + at, values, left);
      });
    }
  }
};

}  // namespace
}  // namespace magnet
