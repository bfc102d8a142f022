#include "models/seed_siamese.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <tuple>

#include "base/random.h"
#include "models/inputs/offset.h"

namespace magnet {
namespace {

constexpr int64_t kMostStyles = 1024;
// Of the variance among clones, summed over all directions. A direction with less is hardly damped.
constexpr double kStyleRidge = 1.5e-4;
constexpr double kTiny = 1e-12;

// The `directions` are orthogonal rows. Each takes away its squared length as a share of itself.
at::Tensor damped(const at::Tensor& rows, const at::Tensor& directions) {
  return rows - rows.mm(directions.t()).mm(directions);
}

at::Tensor of_length_one(const at::Tensor& rows) {
  return rows / rows.norm(2, {1}, /*keepdim=*/true).clamp_min(kTiny);
}

// Puts each fragment's graph in the interior, where the edges come with the nodes.
class SemanticInterior final : public Featuriser {
 public:
  SemanticInterior(const Dataset& data, const StringRows& rows, const InputOptions& options)
      : data_(data),
        rows_(rows),
        reader_(options.reader(data)),
        reads_tokens_(options.reads_tokens(View::semantic)),
        token_dropout_(options.token_dropout) {}

  int64_t work(const Instance& instance) const override {
    return instance.kept_nodes(reader_->node_count(instance.fragment, View::semantic));
  }

  void add(const Instance& instance, std::optional<uint64_t> dropout_seed,
           PackedGraphs& packed) const override {
    auto graph = reader_->graph(instance.fragment, View::semantic);
    if (instance.is_altered())
      graph = std::make_shared<StoredGraph>(altered_graph(*graph, instance, data_));
    Interior& interior = packed.interior;
    add_nodes(*graph, dropout_seed, interior.nodes);
    add_edges(*graph, interior.edges);
    interior.node_offsets.push_back(as_offset(interior.nodes.offsets.size() - 1));
    packed.features.offsets.push_back(0);
  }

 private:
  void add_nodes(const StoredGraph& graph, std::optional<uint64_t> dropout_seed,
                 SparseRows& nodes) const {
    for (size_t node = 0; node < graph.kinds.size(); ++node) {
      nodes.columns.push_back(rows_.kind_row(graph.kinds[node]));
      nodes.weights.push_back(1);
      for (uint32_t at = graph.token_offsets[node]; at < graph.token_offsets[node + 1]; ++at) {
        const uint32_t token = graph.tokens[at];
        const bool is_hidden =
            dropout_seed && Random(mix(*dropout_seed, token)).fraction() < token_dropout_;
        if (!reads_tokens_ || is_hidden) continue;
        for (const int32_t row : rows_.token_rows(token)) nodes.columns.push_back(row);
      }
      const size_t pieces = std::max<size_t>(1, nodes.columns.size() - nodes.weights.size());
      nodes.weights.resize(nodes.columns.size(), 1 / static_cast<double>(pieces));
      nodes.offsets.push_back(as_offset(nodes.columns.size()));
    }
  }

  void add_edges(const StoredGraph& graph, TypedEdges& edges) const {
    std::vector<std::tuple<uint32_t, uint32_t, int32_t>> ends;  // target, source and type
    for (const Edge edge : graph.edges) {
      const int32_t type = reader_->edge_type(graph, edge);
      ends.emplace_back(edge.to, edge.from, type);
      ends.emplace_back(edge.from, edge.to, type + reader_->edge_types());
    }
    std::ranges::sort(ends);
    const size_t first_node = edges.offsets.size() - 1;
    auto next = ends.begin();
    for (uint32_t node = 0; node < graph.kinds.size(); ++node) {
      for (; next != ends.end() && std::get<0>(*next) == node; ++next) {
        edges.sources.push_back(as_offset(first_node + std::get<1>(*next)));
        edges.types.push_back(std::get<2>(*next));
      }
      edges.offsets.push_back(as_offset(edges.sources.size()));
    }
  }

  const Dataset& data_;
  const StringRows& rows_;
  std::unique_ptr<GraphReader> reader_;
  bool reads_tokens_;
  double token_dropout_;
};

}  // namespace

SiameseSeed::SiameseSeed(const SeedShape& shape, int64_t vocabulary_rows, uint64_t seed,
                         const Placement& placement)
    : Model(seed),
      shape_(shape),
      activations_(placement.activations),
      embedding_(parameters(), "embedding", vocabulary_rows, shape.width, shape.embedding_std),
      ends_(parameters(), "message.ends", shape.width, 2 * shape.width, false),
      by_type_(parameters().uniform("message.by_type", {kSeedEdgeTypes, shape.width}, 1)),
      update_(parameters(), "gru", shape.width, shape.gate_bias),
      pool_(make_pooling({.kind = "max", .readout_width = shape.readout_width}, parameters(),
                         "readout", shape.width)),
      styles_(parameters().constant(
          "whitening.styles", {std::min(kMostStyles, shape.readout_width), shape.readout_width},
          0)),
      common_(parameters().constant("whitening.common", {1, shape.readout_width}, 0)) {
  parameters().freeze("whitening.styles");
  parameters().freeze("whitening.common");
  parameters().place(placement);
}

at::Tensor SiameseSeed::peaks(const GraphBatch& batch) const {
  const InteriorBatch& graphs = batch.interior;
  at::Tensor h = embedding_(graphs.nodes).to(activations_);
  for (int64_t step = 0; step < shape_.steps; ++step) {
    const at::Tensor messages = sum_messages(ends_(h), by_type_, graphs.edges, graphs.fragments);
    h = update_(messages, h, update_.hidden_side(h));
  }
  return (*pool_)(h, {.nodes = graphs.fragments, .single_rows = batch.graphs});
}

at::Tensor SiameseSeed::encode(const GraphBatch& batch) const {
  return damped(damped(peaks(batch), styles_.detach()), common_.detach()).to(activations_);
}

at::Tensor SiameseSeed::embed(const at::Tensor& states, const NodeSets& /*fragments*/) const {
  return states.to(styles_.scalar_type());
}

NodeBytes SiameseSeed::node_bytes() const {
  // As in Seed, which also has the match to keep.
  const int64_t step = 120 * shape_.width, readout = 8 * pool_->kept_width();
  const int64_t training = (shape_.steps + 1) * step + readout;
  return {.training = training, .embedding = training, .scoring = step + readout};
}

void SiameseSeed::whiten(std::span<const at::Tensor> classes) {
  std::vector<at::Tensor> members, deviations;
  for (const at::Tensor& one : classes) {
    members.push_back(of_length_one(one.to(at::kCPU, at::kDouble)));
    deviations.push_back(members.back() - members.back().mean(0));
  }
  // There are fewer fragments than peaks, so the principal directions come from their Gram matrix.
  const at::Tensor spread = at::cat(deviations);
  const auto [ascending, mixtures] = at::linalg_eigh(spread.mm(spread.t()));
  const int64_t count = std::min(styles_.size(0), spread.size(0));
  const at::Tensor variances = ascending.slice(0, -count).clamp_min(kTiny);
  const at::Tensor ridge = kStyleRidge * variances.sum();
  const at::Tensor removed = 1 - (ridge / (variances + ridge)).sqrt();
  const at::Tensor styles =
      (mixtures.slice(1, -count) * (removed / variances).sqrt()).t().mm(spread);
  styles_.narrow(0, 0, count).copy_(styles);
  common_.copy_(of_length_one(damped(at::cat(members).mean(0, /*keepdim=*/true), styles)));
}

InputOptions siamese_inputs(InputOptions inputs) {
  inputs.edges = Edges::none;
  inputs.featuriser = [plain = inputs](const Dataset& data, const StringRows& rows) {
    return std::make_unique<SemanticInterior>(data, rows, plain);
  };
  return inputs;
}

}  // namespace magnet
