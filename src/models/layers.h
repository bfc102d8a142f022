#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

#include "models/batch.h"
#include "models/kernels/attention.h"
#include "models/kernels/linear.h"
#include "models/parameters.h"

namespace magnet {

// Layers take packed nodes, [nodes, width], and compute in their type. The weights keep full
// precision and are narrowed at each use.

// A row of weights for each row of the vocabulary, at first normally distributed. It is read only
// through a batch's features, so that the ranks need exchange no other rows.
class Table {
 public:
  Table(Parameters& parameters, const std::string& name, int64_t rows, int64_t width,
        double deviation);

  // [nodes, width]: each node's sum of its features' rows, by their own weights or by `weights`.
  at::Tensor operator()(const GraphBatch& batch) const;
  at::Tensor operator()(const GraphBatch& batch, const at::Tensor& weights) const;
  at::Tensor operator()(const SparseMatrix& features) const {
    return table_product(features, weight_);
  }

  // [features, width]: the row of each feature of each node.
  at::Tensor rows_of(const GraphBatch& batch) const;

  int64_t width() const { return weight_.size(1); }

 private:
  at::Tensor weight_;
};

class Linear {
 public:
  Linear(Parameters& parameters, const std::string& name, int64_t in, int64_t out, bool bias);
  at::Tensor operator()(const at::Tensor& x, Activation activation = Activation::none) const;
  const at::Tensor& weight() const { return weight_; }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

class LayerNorm {
 public:
  LayerNorm(Parameters& parameters, const std::string& name, int64_t width);
  at::Tensor operator()(const at::Tensor& x) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

// FFN(LN(x)), with one hidden ReLU layer.
class FeedForward {
 public:
  FeedForward(Parameters& parameters, const std::string& name, int64_t width, int64_t hidden);
  at::Tensor operator()(const at::Tensor& x) const;

 private:
  LayerNorm norm_;
  Linear up_;
  Linear down_;
};

// Dropout that draws nothing while it runs: a node's mask is a window into one fixed random
// sequence, at the place that the batch names. So it is the same on any rank and any device.
class Dropout {
 public:
  Dropout(double share, int64_t width, uint64_t seed, const Placement& placement);

  // residual + Dropout(x). Without `masks`, nothing is dropped.
  at::Tensor add(const at::Tensor& residual, const at::Tensor& x, const at::Tensor& masks) const;

  bool drops(const at::Tensor& masks) const { return windows_.defined() && masks.defined(); }

 private:
  at::Tensor windows_;  // [kDropoutMasks, width] of 0 and 1
  double scale_;
};

// H(l) = ReLU(Â H(l-1) W(l)); the result is the sum of all H(l), or the last alone.
class ResidualGcn {
 public:
  ResidualGcn(Parameters& parameters, const std::string& name, int64_t width, int64_t layers,
              bool sums_layers = true);
  at::Tensor operator()(const at::Tensor& x, const SparseMatrix& adjacency) const;
  int64_t layers() const { return std::ssize(weights_); }

 private:
  std::vector<at::Tensor> weights_;
  bool sums_layers_;
};

// softmax(Q Kᵀ / √size) V for each head, projected back to the model's width.
class MultiHeadAttention {
 public:
  // Each [nodes, heads, head size].
  struct Projections {
    at::Tensor queries, keys, values;
  };

  MultiHeadAttention(Parameters& parameters, const std::string& name, int64_t width, int64_t heads,
                     int64_t head_size);
  Projections project(const at::Tensor& from, const at::Tensor& to) const;

  // Among the rows of x, as the plan says.
  at::Tensor operator()(const at::Tensor& x, const AttentionPlan& plan) const;
  // Likewise, where the projections were made already and lie where the sources say.
  at::Tensor operator()(const Projections& projections, const AttentionPlan& plan,
                        const Sources* sources) const;
  // See attention_among.
  at::Tensor among(const Projections& projections, const at::Tensor& rows,
                   const Segments& graphs) const;
  // Among the rows of x, in less memory. See lean_attention.
  at::Tensor lean(const at::Tensor& x, const Segments& graphs, Faces faces) const;
  double scale() const { return scale_; }

 private:
  int64_t heads_;
  double scale_;
  Linear query_;
  Linear key_;
  Linear value_;
  Linear output_;
};

// The weights of a GRU (3 gates) or LSTM (4 gates) cell, named and laid out as in PyTorch.
struct CellWeights {
  CellWeights(Parameters& parameters, const std::string& name, int64_t gates, int64_t in,
              int64_t width);

  at::Tensor input_weight;
  at::Tensor hidden_weight;
  at::Tensor input_bias;
  at::Tensor hidden_bias;
};

class GruCell {
 public:
  // `keep_bias` is added to the update gate's first bias: the larger, the more of the state passes.
  GruCell(Parameters& parameters, const std::string& name, int64_t width, double keep_bias = 0,
          int64_t inputs_side_by_side = 1);

  // The product that depends on the state alone.
  at::Tensor hidden_side(const at::Tensor& state) const;
  at::Tensor operator()(const at::Tensor& input, const at::Tensor& state,
                        const at::Tensor& hidden_side, const Sources* sources = nullptr) const;

 private:
  CellWeights cell_;
};

}  // namespace magnet
