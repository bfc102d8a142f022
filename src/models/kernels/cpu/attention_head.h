#pragma once

// Attention for one head, forward and backward, included once for each instruction set.
//
// Queries go in blocks, and a block's scores are held as [keys, queries]. Each lane then belongs to
// one query, so the softmax needs no sums across lanes, and keys and values need no transposing.
// The backward pass computes the scores again, so memory does not grow with the square of a graph.

#include "models/kernels/cpu/attention_kernel.h"
#include "models/kernels/cpu/simd.h"

namespace magnet {
namespace {

template <class Stored, class Real>
class AttentionHead {
 public:
  static void forward(const HeadTask& task, void* scratch) {
    AttentionHead(task, scratch).run_forward();
  }

  static void backward(const HeadTask& task, void* scratch) {
    AttentionHead(task, scratch).run_backward();
  }

 private:
  static constexpr int64_t kLanes = Simd<Real>::kLanes;
  static constexpr int64_t kBlock = kTileVectors * kLanes;
  static_assert(kBlock <= kAttentionBlock);

  AttentionHead(const HeadTask& task, void* scratch)
      : task_(task),
        size_(task.size),
        padded_(whole_vectors(task.size)),
        free_(static_cast<Real*>(scratch)),
        keys_(take(task.keys * padded_)),
        values_(take(task.keys * padded_)) {
    load_rows(task.k, 0, task.keys, 1, keys_);
    load_rows(task.v, 0, task.keys, 1, values_);
  }

  void run_forward() {
    Real* const rows = take(kBlock * padded_);
    Real* const q_columns = take(size_ * kBlock);
    Real* const out_columns = take(size_ * kBlock);
    Real* const scores = take(task_.keys * kBlock);
    for (int64_t first = 0; first < task_.queries; first += kBlock) {
      const int64_t count = smaller(kBlock, task_.queries - first);
      const int64_t width = whole_vectors(count);
      load_rows(task_.q, first, count, task_.scale, rows);
      to_columns(rows, count, q_columns);
      score(keys_, task_.keys, q_columns, width, scores);

      alignas(kVectorBytes) Real peaks[kBlock];
      alignas(kVectorBytes) Real sums[kBlock];
      for (int64_t lane = 0; lane < width; lane += kLanes) {
        exponentiate(scores + lane, vector_at(peaks + lane), vector_at(sums + lane));
      }
      for (int64_t key = 0; key < task_.keys; key += kAttentionBlock) {
        blend(values_ + key * padded_, smaller(kAttentionBlock, task_.keys - key),
              scores + key * kBlock, width, out_columns, key > 0);
      }
      for (int64_t i = 0; i < count; ++i) {
        log_sums()[first + i] = peaks[i] + static_cast<Real>(__builtin_log(sums[i]));
        store_column(out_columns + i, 1 / sums[i], task_.out, first + i);
      }
    }
  }

  // With P the weights: dV = Pᵀ dO, dS = P (dO Vᵀ - rowsum(dO O)), dQ = dS K and dK = dSᵀ Q.
  void run_backward() {
    Real* const d_keys = take(task_.keys * padded_);
    Real* const d_values = take(task_.keys * padded_);
    Real* const q_rows = take(kBlock * padded_);
    Real* const d_out_rows = take(kBlock * padded_);
    Real* const q_columns = take(size_ * kBlock);
    Real* const d_out_columns = take(size_ * kBlock);
    Real* const d_q_columns = take(size_ * kBlock);
    Real* const weights = take(kAttentionBlock * kBlock);
    Real* const d_scores = take(kAttentionBlock * kBlock);
    for (int64_t first = 0; first < task_.queries; first += kBlock) {
      const int64_t count = smaller(kBlock, task_.queries - first);
      const int64_t width = whole_vectors(count);
      load_rows(task_.d_out, first, count, 1, d_out_rows);
      load_rows(task_.out, first, count, 1, q_rows);
      alignas(kVectorBytes) Real log_sum[kBlock] = {};
      alignas(kVectorBytes) Real mean_gradient[kBlock] = {};
      for (int64_t i = 0; i < count; ++i) {
        log_sum[i] = log_sums()[first + i];
        mean_gradient[i] = dot(d_out_rows + i * padded_, q_rows + i * padded_);
      }
      load_rows(task_.q, first, count, task_.scale, q_rows);
      to_columns(q_rows, count, q_columns);
      to_columns(d_out_rows, count, d_out_columns);

      for (int64_t key = 0; key < task_.keys; key += kAttentionBlock) {
        const int64_t keys = smaller(kAttentionBlock, task_.keys - key);
        const int64_t at = key * padded_;
        score(keys_ + at, keys, q_columns, width, weights);
        score(values_ + at, keys, d_out_columns, width, d_scores);
        for (int64_t row = 0; row < keys * kBlock; row += kBlock) {
          for (int64_t lane = 0; lane < width; lane += kLanes) {
            Vector<Real>& weight = vector_at(weights + row + lane);
            Vector<Real>& d_score = vector_at(d_scores + row + lane);
            weight = exponential(weight - vector_at(log_sum + lane));
            d_score = weight * (d_score - vector_at(mean_gradient + lane));
          }
        }
        blend(keys_ + at, keys, d_scores, width, d_q_columns, key > 0);
        spread(weights, keys, d_out_rows, count, d_values + at, first > 0);
        spread(d_scores, keys, q_rows, count, d_keys + at, first > 0);
      }
      for (int64_t i = 0; i < count; ++i) {
        store_column(d_q_columns + i, task_.scale, task_.d_q, first + i);
      }
    }
    store_rows(d_keys, task_.keys, task_.d_k);
    store_rows(d_values, task_.keys, task_.d_v);
  }

  // [keys, queries] = [keys, size] [size, queries]
  void score(const Real* rows, int64_t keys, Real* columns, int64_t width, Real* result) const {
    Product<Real>{rows, padded_, 1, columns, kBlock, result, kBlock, size_}.compute(keys, width);
  }

  // [size, queries] = [keys, size]ᵀ [keys, queries]
  void blend(const Real* rows, int64_t keys, Real* weights, int64_t width, Real* result,
             bool add) const {
    Product<Real>{rows, 1, padded_, weights, kBlock, result, kBlock, keys, add}.compute(size_,
                                                                                        width);
  }

  // [keys, size] = [keys, queries] [queries, size]
  void spread(const Real* weights, int64_t keys, Real* rows, int64_t count, Real* result,
              bool add) const {
    Product<Real>{weights, kBlock, 1, rows, padded_, result, padded_, count, add}.compute(keys,
                                                                                          padded_);
  }

  // Replaces the scores of one vector of queries by e^(score - peak).
  void exponentiate(Real* scores, Vector<Real>& peak_out, Vector<Real>& sum_out) const {
    Real* const end = scores + task_.keys * kBlock;
    Vector<Real> peak = vector_at(scores);
    for (Real* at = scores; at < end; at += kBlock)
      peak = vector_at(at) > peak ? vector_at(at) : peak;
    Vector<Real> sum = {};
    for (Real* at = scores; at < end; at += kBlock) {
      vector_at(at) = exponential(vector_at(at) - peak);
      sum += vector_at(at);
    }
    peak_out = peak;
    sum_out = sum;
  }

  Real dot(Real* a, Real* b) const {
    Vector<Real> sums = {};
    for (int64_t d = 0; d < padded_; d += kLanes) sums += vector_at(a + d) * vector_at(b + d);
    Real sum = 0;
    for (int lane = 0; lane < kLanes; ++lane) sum += sums[lane];
    return sum;
  }

  void load_rows(const void* from, int64_t first, int64_t count, Real factor, Real* to) const {
    const Stored* row = static_cast<const Stored*>(from) + first * task_.stride;
    for (int64_t i = 0; i < count; ++i, row += task_.stride, to += padded_) {
      vector_at(to + padded_ - kLanes) = Vector<Real>{};
      for (int64_t d = 0, size = size_; d < size; ++d) {
        convert(row[d], to[d]);
        to[d] *= factor;
      }
    }
  }

  void store_rows(const Real* from, int64_t count, void* to) const {
    auto* row = static_cast<Stored*>(to);
    for (int64_t i = 0; i < count; ++i, row += task_.stride, from += padded_) {
      for (int64_t d = 0, size = size_; d < size; ++d) convert(from[d], row[d]);
    }
  }

  void to_columns(const Real* rows, int64_t count, Real* columns) const {
    for (int64_t d = 0; d < size_; ++d, columns += kBlock) {
      vector_at(columns + whole_vectors(count) - kLanes) = Vector<Real>{};
      for (int64_t i = 0, stride = padded_; i < count; ++i) columns[i] = rows[i * stride + d];
    }
  }

  void store_column(const Real* column, Real factor, void* to, int64_t index) const {
    Stored* const row = static_cast<Stored*>(to) + index * task_.stride;
    for (int64_t d = 0, size = size_; d < size; ++d) convert(column[d * kBlock] * factor, row[d]);
  }

  static int64_t whole_vectors(int64_t count) { return (count + kLanes - 1) / kLanes * kLanes; }
  Real* log_sums() const { return static_cast<Real*>(task_.log_sums); }

  Real* take(int64_t count) {
    free_ += count;
    return free_ - count;
  }

  const HeadTask& task_;
  int64_t size_;
  int64_t padded_;
  Real* free_;
  Real* keys_;    // [keys, padded]
  Real* values_;  // [keys, padded]
};

template <class Stored, class Real>
constexpr AttentionPasses kPasses = {AttentionHead<Stored, Real>::forward,
                                     AttentionHead<Stored, Real>::backward};

constexpr AttentionKernel attention_kernel(const char* name) {
  return {name, kPasses<Bf16, float>, kPasses<float, float>, kPasses<double, double>};
}

}  // namespace
}  // namespace magnet
