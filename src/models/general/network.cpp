#include "models/general/network.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>

#include "models/general/joint_graph.h"
#include "models/kernels/peaks.h"

namespace magnet::general {
namespace {

// Keeps the gradient of an empty part finite.
constexpr double kLeastSquare = 1e-6;

at::Tensor squared_lengths(const at::Tensor& rows) {
  return rows.square().sum(1, /*keepdim=*/true) + kLeastSquare;
}

}  // namespace

Network::Network(const Shape& shape, int64_t rows, uint64_t seed, const Placement& placement)
    : Model(seed),
      shape_(shape),
      activations_(placement.activations),
      nodes_(parameters(), "nodes", rows, shape.graph_width > 0 ? shape.width : 0, 0.1),
      bag_(parameters(), "bag", rows, shape.bag_width, 0.1),
      idf_(parameters(), "idf", rows, 1, 0),
      factors_(parameters(), "factors", rows, 2, 0),
      role_factors_(parameters().constant("role_factors", {kRoles, 2}, 0)),
      layers_(make_layers()),
      last_norm_(parameters(), "last_norm", shape.width),
      peak_weight_(parameters().uniform("peaks.weight", {shape.graph_width, shape.width},
                                        1 / std::sqrt(static_cast<double>(shape.width)))),
      peak_bias_(parameters().constant("peaks.bias", {shape.graph_width}, 0)),
      gate_weight_(parameters().constant(
          "gate.weight", {std::ssize(embedding_parts()), shape.graph_width + 1}, 0)),
      gate_bias_(parameters().constant("gate.bias", {std::ssize(embedding_parts())}, 0)) {
  parameters().freeze("idf.weight");
  parameters().place(placement);
}

std::vector<Network::Layer> Network::make_layers() {
  std::vector<Layer> layers;
  const int64_t width = shape_.width;
  for (int64_t number = 0; number < shape_.layers && shape_.graph_width > 0; ++number) {
    const auto name = [&](const char* part) { return fmt::format("layers.{}.{}", number, part); };
    layers.push_back({{parameters(), name("norm"), width},
                      {parameters(), name("ends"), width, 2 * width, false},
                      parameters().uniform(name("by_type"), {int64_t{2} * kLinkTypes, width}, 1),
                      {parameters(), name("update"), width, width, false}});
  }
  return layers;
}

std::vector<int64_t> Network::embedding_parts() const {
  std::vector<int64_t> widths = {shape_.graph_width, shape_.bag_width, shape_.lexical_width};
  std::erase(widths, 0);
  return widths;
}

int64_t Network::embedding_width() const {
  return shape_.graph_width + shape_.bag_width + shape_.lexical_width;
}

at::Tensor Network::peaks(const InteriorBatch& interior) const {
  at::Tensor states = nodes_(interior.nodes).to(activations_);
  // A variable may have hundreds of edges, and would drown its own state.
  const at::Tensor damping =
      interior.edges.offsets.diff().clamp_min(1).rsqrt().unsqueeze(1).to(activations_);
  for (const Layer& layer : layers_) {
    const at::Tensor messages = sum_messages(layer.ends(layer.norm(states)), layer.by_type,
                                             interior.edges, interior.fragments);
    states = at::addcmul(states, layer.update(messages), damping);
  }
  return linear_peaks(last_norm_(states), peak_weight_, peak_bias_, interior.fragments);
}

at::Tensor Network::shares(const at::Tensor& clues) const {
  at::Tensor learnt = at::linear(clues.detach(), gate_weight_, gate_bias_).softmax(1);
  if (shape_.lexical_width == 0) return learnt;
  // Contests would teach the gate to ignore names, which other code needs.
  const at::Tensor floor = at::zeros_like(gate_bias_);
  floor.slice(0, -1).fill_(shape_.lexical_floor);
  return learnt * (1 - shape_.lexical_floor) + floor;
}

at::Tensor Network::encode(const GraphBatch& batch) const {
  const InteriorBatch& interior = batch.interior;
  const int64_t count = interior.fragments.count();
  const at::Tensor factors =
      factors_.rows_of(batch) + role_factors_.index_select(0, interior.roles);
  const auto weights = (idf_.rows_of(batch) * factors.exp()).unbind(1);

  std::vector<at::Tensor> parts, clues;
  const auto add_part = [&](const at::Tensor& part) {
    parts.push_back(part * squared_lengths(part).rsqrt());
  };
  if (shape_.graph_width > 0) {
    add_part(peaks(interior));
    clues.push_back(parts.back());
  }
  if (shape_.bag_width > 0) add_part(bag_(batch, batch.features.weights * weights[0]));
  at::Tensor wordiness = at::zeros({count, 1}, factors.options());
  if (shape_.lexical_width > 0) {
    const at::Tensor values =
        weights[1].index_select(0, interior.spelt_terms) * interior.spelt_values;
    const at::Tensor words = at::zeros({count * shape_.lexical_width}, factors.options())
                                 .index_add(0, interior.spelt_places, values)
                                 .view({count, shape_.lexical_width});
    add_part(words);
    wordiness = squared_lengths(words).log1p();
  }
  clues.push_back(wordiness);

  const at::Tensor scales = (shares(at::cat(clues, 1)) + kLeastSquare).sqrt();
  for (int64_t i = 0; i < std::ssize(parts); ++i) parts[i] = parts[i] * scales.narrow(1, i, 1);
  return at::cat(parts, 1).to(activations_);
}

at::Tensor Network::embed(const at::Tensor& states, const NodeSets& /*fragments*/) const {
  return states.to(parameters().flat().scalar_type());
}

NodeBytes Network::node_bytes() const {
  // Without the CPU's kernel, each of a node's six or so edges has its own message.
  const int64_t layer = 160 * shape_.width, rest = 16 * shape_.graph_width + (4 << 10);
  const int64_t training = shape_.layers * layer + rest;
  return {training, training, layer + rest};
}

}  // namespace magnet::general
