#include "models/layers.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>

#include "base/random.h"
#include "models/kernels/convolutions.h"
#include "models/kernels/gru.h"
#include "models/kernels/layer_norm.h"
#include "models/kernels/masked_sum.h"

namespace magnet {
namespace {

// PyTorch's default bound for initial weights.
double fan_in_bound(int64_t inputs) {
  return 1 / std::sqrt(static_cast<double>(inputs));
}

}  // namespace

Table::Table(Parameters& parameters, const std::string& name, int64_t rows, int64_t width,
             double deviation)
    : weight_(
          parameters.normal(name + ".weight", {rows, width}, deviation, {.sparse_rows = true})) {}

at::Tensor Table::operator()(const GraphBatch& batch) const {
  return table_product(batch.features, weight_);
}

at::Tensor Table::operator()(const GraphBatch& batch, const at::Tensor& weights) const {
  return table_product({batch.features.offsets, batch.features.columns, weights}, weight_);
}

at::Tensor Table::rows_of(const GraphBatch& batch) const {
  return weight_.index_select(0, batch.features.columns);
}

Linear::Linear(Parameters& parameters, const std::string& name, int64_t in, int64_t out, bool bias)
    : weight_(parameters.uniform(name + ".weight", {out, in}, fan_in_bound(in))),
      bias_(bias ? parameters.uniform(name + ".bias", {out}, fan_in_bound(in)) : at::Tensor()) {}

at::Tensor Linear::operator()(const at::Tensor& x, Activation activation) const {
  return linear(x, weight_, bias_, activation);
}

LayerNorm::LayerNorm(Parameters& parameters, const std::string& name, int64_t width)
    : weight_(parameters.constant(name + ".weight", {width}, 1)),
      bias_(parameters.constant(name + ".bias", {width}, 0)) {}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  return normalise_rows(x, weight_, bias_);
}

FeedForward::FeedForward(Parameters& parameters, const std::string& name, int64_t width,
                         int64_t hidden)
    : norm_(parameters, name + ".norm", width),
      up_(parameters, name + ".up", width, hidden, true),
      down_(parameters, name + ".down", hidden, width, true) {}

at::Tensor FeedForward::operator()(const at::Tensor& x) const {
  return down_(up_(norm_(x), Activation::relu));
}

Dropout::Dropout(double share, int64_t width, uint64_t seed, const Placement& placement)
    : scale_(1 / (1 - share)) {
  if (share == 0) return;
  Random random(seed);
  std::vector<float> kept(kDropoutMasks + width);
  for (float& keep : kept) keep = random.fraction() < share ? 0 : 1;
  windows_ = at::tensor(kept)
                 .to(placement.device, placement.activations)
                 .as_strided({kDropoutMasks, width}, {1, 1});
}

at::Tensor Dropout::add(const at::Tensor& residual, const at::Tensor& x,
                        const at::Tensor& masks) const {
  if (!drops(masks)) return residual + x;
  return masked_sum(residual, x, scale_, windows_, masks);
}

ResidualGcn::ResidualGcn(Parameters& parameters, const std::string& name, int64_t width,
                         int64_t layers, bool sums_layers)
    : sums_layers_(sums_layers) {
  const double glorot_bound = std::sqrt(3.0) * fan_in_bound(width);
  for (int64_t layer = 0; layer < layers; ++layer) {
    weights_.push_back(
        parameters.uniform(fmt::format("{}.{}.weight", name, layer), {width, width}, glorot_bound));
  }
}

at::Tensor ResidualGcn::operator()(const at::Tensor& x, const SparseMatrix& adjacency) const {
  return convolve(x, adjacency, weights_, sums_layers_);
}

MultiHeadAttention::MultiHeadAttention(Parameters& parameters, const std::string& name,
                                       int64_t width, int64_t heads, int64_t head_size)
    : heads_(heads),
      scale_(1 / std::sqrt(static_cast<double>(head_size))),
      query_(parameters, name + ".query", width, heads * head_size, false),
      key_(parameters, name + ".key", width, heads * head_size, false),
      value_(parameters, name + ".value", width, heads * head_size, false),
      output_(parameters, name + ".output", heads * head_size, width, false) {}

MultiHeadAttention::Projections MultiHeadAttention::project(const at::Tensor& from,
                                                            const at::Tensor& to) const {
  const auto by_head = [&](const at::Tensor& x) { return x.view({x.size(0), heads_, -1}); };
  return {by_head(query_(from)), by_head(key_(to)), by_head(value_(to))};
}

at::Tensor MultiHeadAttention::operator()(const at::Tensor& x, const AttentionPlan& plan) const {
  const at::Tensor from = plan.queries(x);
  return (*this)(project(from, plan.is_within() ? from : plan.keys(x)), plan, nullptr);
}

at::Tensor MultiHeadAttention::operator()(const Projections& projections, const AttentionPlan& plan,
                                          const Sources* sources) const {
  const auto& [q, k, v] = projections;
  return plan.restore(output_(plan.attend(q, k, v, scale_, sources).flatten(1)));
}

at::Tensor MultiHeadAttention::among(const Projections& projections, const at::Tensor& rows,
                                     const Segments& graphs) const {
  const auto& [q, k, v] = projections;
  return output_(attention_among(q, k, v, rows, graphs, scale_).flatten(1));
}

at::Tensor MultiHeadAttention::lean(const at::Tensor& x, const Segments& graphs,
                                    Faces faces) const {
  return output_(lean_attention(x, {query_.weight(), key_.weight(), value_.weight()}, heads_,
                                graphs, faces, scale_));
}

CellWeights::CellWeights(Parameters& parameters, const std::string& name, int64_t gates, int64_t in,
                         int64_t width)
    : input_weight(
          parameters.uniform(name + ".weight_ih", {gates * width, in}, fan_in_bound(width))),
      hidden_weight(
          parameters.uniform(name + ".weight_hh", {gates * width, width}, fan_in_bound(width))),
      input_bias(parameters.uniform(name + ".bias_ih", {gates * width}, fan_in_bound(width))),
      hidden_bias(parameters.uniform(name + ".bias_hh", {gates * width}, fan_in_bound(width))) {}

GruCell::GruCell(Parameters& parameters, const std::string& name, int64_t width, double keep_bias,
                 int64_t inputs_side_by_side)
    : cell_(parameters, name, 3, inputs_side_by_side * width, width) {
  cell_.hidden_bias.detach().narrow(0, width, width).add_(keep_bias);
}

at::Tensor GruCell::hidden_side(const at::Tensor& state) const {
  return linear(state, cell_.hidden_weight, cell_.hidden_bias, Activation::none);
}

at::Tensor GruCell::operator()(const at::Tensor& input, const at::Tensor& state,
                               const at::Tensor& hidden_side, const Sources* sources) const {
  return gru_gates(linear(input, cell_.input_weight, cell_.input_bias, Activation::none),
                   hidden_side, state, sources);
}

}  // namespace magnet
