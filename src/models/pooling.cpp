#include "models/pooling.h"

#include <ATen/ATen.h>

#include <cmath>

#include "models/kernels/peaks.h"
#include "models/kernels/readout.h"
#include "models/layers.h"

namespace magnet {
namespace {

// q = LSTM(q*), α = softmax(h · q), q* = [q, Σ α h], repeated from a zero state.
class Set2Set final : public Pooling {
 public:
  Set2Set(Parameters& parameters, const std::string& name, int64_t width, int64_t steps)
      : cell_(parameters, name + ".lstm", 4, 2 * width, width), steps_(steps) {}

  at::Tensor operator()(const at::Tensor& nodes, const NodeSets& sets) const override {
    const auto full_precision = cell_.input_weight.options();
    at::Tensor query = at::zeros({sets.nodes.count(), nodes.size(1)}, full_precision);
    at::Tensor memory = query;
    at::Tensor summary = at::zeros({sets.nodes.count(), output_width()}, full_precision);
    for (int64_t step = 0; step < steps_; ++step) {
      std::tie(query, memory) =
          at::lstm_cell(summary, {query, memory}, cell_.input_weight, cell_.hidden_weight,
                        cell_.input_bias, cell_.hidden_bias);
      summary = at::cat({query, readout(nodes, query, sets.nodes, sets.single_rows)}, 1);
    }
    return summary;
  }

  int64_t output_width() const override { return cell_.input_weight.size(1); }

 private:
  CellWeights cell_;
  int64_t steps_;
};

// Σ softmax(h · g) h. Global attention learns the gate g; with none, this is the mean.
class GatedMean final : public Pooling {
 public:
  GatedMean(int64_t width, at::Tensor gate) : width_(width), gate_(std::move(gate)) {}

  at::Tensor operator()(const at::Tensor& nodes, const NodeSets& sets) const override {
    const auto real = nodes.options().dtype(at::promote_types(nodes.scalar_type(), at::kFloat));
    const at::Tensor gate = gate_.defined() ? gate_ : at::zeros({1, width_}, real);
    return readout(nodes, gate.repeat({sets.nodes.count(), 1}), sets.nodes, sets.single_rows);
  }

  int64_t output_width() const override { return width_; }

 private:
  int64_t width_;
  at::Tensor gate_;
};

// max(W LN(h) + b), column by column. Each column looks for one pattern, and reports its best match
// wherever it is and however much other code there is.
class Peaks final : public Pooling {
 public:
  Peaks(Parameters& parameters, const std::string& name, int64_t width, int64_t columns)
      : norm_(parameters, name + ".norm", width),
        weight_(parameters.uniform(name + ".peaks.weight", {columns, width},
                                   1 / std::sqrt(static_cast<double>(width)))),
        bias_(parameters.constant(name + ".peaks.bias", {columns}, 0)) {}

  at::Tensor operator()(const at::Tensor& nodes, const NodeSets& sets) const override {
    return linear_peaks(norm_(nodes), weight_, bias_, sets.nodes);
  }

  int64_t output_width() const override { return weight_.size(0); }
  // The layer's result, and its gradient.
  int64_t kept_width() const override { return 2 * output_width(); }

 private:
  LayerNorm norm_;
  at::Tensor weight_;
  at::Tensor bias_;
};

}  // namespace

std::unique_ptr<Pooling> make_pooling(const PoolingShape& shape, Parameters& parameters,
                                      const std::string& name, int64_t width) {
  const std::string& kind = shape.kind;
  if (kind == "set2set")
    return std::make_unique<Set2Set>(parameters, name, width, shape.set2set_steps);
  if (kind == "max") return std::make_unique<Peaks>(parameters, name, width, shape.readout_width);
  if (kind == "mean") return std::make_unique<GatedMean>(width, at::Tensor());
  const double bound = 1 / std::sqrt(static_cast<double>(width));
  return std::make_unique<GatedMean>(width,
                                     parameters.uniform(name + ".gate.weight", {1, width}, bound));
}

}  // namespace magnet
