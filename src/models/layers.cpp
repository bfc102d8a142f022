#include "models/layers.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>

#include "base/random.h"

namespace magnet {
namespace {

// PyTorch's default bound for initial weights.
double fan_in_bound(int64_t inputs) {
  return 1 / std::sqrt(static_cast<double>(inputs));
}

at::Tensor like(const at::Tensor& weight, const at::Tensor& x) {
  return weight.defined() ? weight.to(x.scalar_type()) : weight;
}

}  // namespace

Linear::Linear(Parameters& parameters, const std::string& name, int64_t in, int64_t out, bool bias)
    : weight_(parameters.uniform(name + ".weight", {out, in}, fan_in_bound(in))),
      bias_(bias ? parameters.uniform(name + ".bias", {out}, fan_in_bound(in)) : at::Tensor()) {}

at::Tensor Linear::operator()(const at::Tensor& x) const {
  return at::linear(x, like(weight_, x), like(bias_, x));
}

LayerNorm::LayerNorm(Parameters& parameters, const std::string& name, int64_t width)
    : weight_(parameters.constant(name + ".weight", {width}, 1)),
      bias_(parameters.constant(name + ".bias", {width}, 0)) {}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  // Given bf16 weights, the CPU kernel would sum their gradients over the nodes in bf16.
  if (x.is_cpu()) return at::layer_norm(x, weight_.sizes(), weight_, bias_);
  return at::layer_norm(x, weight_.sizes(), like(weight_, x), like(bias_, x));
}

FeedForward::FeedForward(Parameters& parameters, const std::string& name, int64_t width,
                         int64_t hidden)
    : norm_(parameters, name + ".norm", width),
      up_(parameters, name + ".up", width, hidden, true),
      down_(parameters, name + ".down", hidden, width, true) {}

at::Tensor FeedForward::operator()(const at::Tensor& x) const {
  return down_(up_(norm_(x)).relu_());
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
  if (!windows_.defined() || !masks.defined()) return residual + x;
  return at::addcmul(residual, x, windows_.index({masks}), scale_);
}

ResidualGcn::ResidualGcn(Parameters& parameters, const std::string& name, int64_t width,
                         int64_t layers) {
  const double glorot_bound = std::sqrt(3.0) * fan_in_bound(width);
  for (int64_t layer = 0; layer < layers; ++layer) {
    weights_.push_back(
        parameters.uniform(fmt::format("{}.{}.weight", name, layer), {width, width}, glorot_bound));
  }
}

at::Tensor ResidualGcn::operator()(at::Tensor x, const SparseMatrix& adjacency) const {
  at::Tensor sum;
  for (const at::Tensor& weight : weights_) {
    x = at::linear(symmetric_product(adjacency, x), like(weight, x)).relu_();
    sum = sum.defined() ? sum + x : x;
  }
  return sum;
}

MultiHeadAttention::MultiHeadAttention(Parameters& parameters, const std::string& name,
                                       int64_t width, int64_t heads, int64_t head_size)
    : heads_(heads),
      head_size_(head_size),
      query_(parameters, name + ".query", width, heads * head_size, false),
      key_(parameters, name + ".key", width, heads * head_size, false),
      value_(parameters, name + ".value", width, heads * head_size, false),
      output_(parameters, name + ".output", heads * head_size, width, false) {}

at::Tensor MultiHeadAttention::operator()(const at::Tensor& from, const Segments& from_segments,
                                          const at::Tensor& to, const Segments& to_segments) const {
  const auto by_head = [&](const at::Tensor& x) { return x.view({-1, heads_, head_size_}); };
  const at::Tensor queries = by_head(query_(from));
  const at::Tensor keys = by_head(key_(to));
  const at::Tensor values = by_head(value_(to));
  return output_(segment_attention(queries, keys, values, from_segments, to_segments,
                                   1 / std::sqrt(static_cast<double>(head_size_)))
                     .flatten(1));
}

CellWeights::CellWeights(Parameters& parameters, const std::string& name, int64_t gates, int64_t in,
                         int64_t width)
    : input_weight(
          parameters.uniform(name + ".weight_ih", {gates * width, in}, fan_in_bound(width))),
      hidden_weight(
          parameters.uniform(name + ".weight_hh", {gates * width, width}, fan_in_bound(width))),
      input_bias(parameters.uniform(name + ".bias_ih", {gates * width}, fan_in_bound(width))),
      hidden_bias(parameters.uniform(name + ".bias_hh", {gates * width}, fan_in_bound(width))) {}

GruCell::GruCell(Parameters& parameters, const std::string& name, int64_t width)
    : cell_(parameters, name, 3, width, width) {}

at::Tensor GruCell::operator()(const at::Tensor& input, const at::Tensor& hidden) const {
  return at::gru_cell(input, hidden, like(cell_.input_weight, input),
                      like(cell_.hidden_weight, input), like(cell_.input_bias, input),
                      like(cell_.hidden_bias, input));
}

Set2Set::Set2Set(Parameters& parameters, const std::string& name, int64_t width, int64_t steps)
    : cell_(parameters, name + ".lstm", 4, 2 * width, width), steps_(steps) {}

at::Tensor Set2Set::operator()(const at::Tensor& nodes, const Segments& sets,
                               const Segments& single_rows) const {
  const auto full_precision = cell_.input_weight.options();
  // The read-out is attention with one query and one head.
  const at::Tensor keys = nodes.unsqueeze(1);
  at::Tensor query = at::zeros({sets.count(), nodes.size(1)}, full_precision);
  at::Tensor memory = query;
  at::Tensor summary = at::zeros({sets.count(), 2 * nodes.size(1)}, full_precision);
  for (int64_t step = 0; step < steps_; ++step) {
    std::tie(query, memory) =
        at::lstm_cell(summary, {query, memory}, cell_.input_weight, cell_.hidden_weight,
                      cell_.input_bias, cell_.hidden_bias);
    const at::Tensor read =
        segment_attention(like(query, keys).unsqueeze(1), keys, keys, single_rows, sets, 1);
    summary = at::cat({query, like(read, query).squeeze(1)}, 1);
  }
  return summary;
}

}  // namespace magnet
