#include "models/resident_graphs.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/stop.h"
#include "models/device_draws.h"

namespace magnet {
namespace {

// Bounds the host's memory while loading.
constexpr size_t kFragmentsPackedAtOnce = 256;
// A node has a start, a column and a value in two lists at least.
constexpr int64_t kLeastNodeBytes = 20;

// A token shares its node's weight with the others that stay, and a kind always has weight one.
at::Tensor weights_without(const at::Tensor& hidden, const at::Tensor& tokens, int64_t nodes,
                           at::ScalarType type) {
  const at::Tensor is_kind = tokens == kNoToken;
  const at::Tensor node = is_kind.cumsum(0).sub_(1);  // each node's kind comes first
  const at::Tensor stays = at::logical_or(is_kind, hidden).logical_not_().to(type);
  const at::Tensor staying = at::zeros({nodes}, stays.options()).index_add_(0, node, stays);
  return stays.div_(staying.clamp_min_(1).index_select(0, node)).masked_fill_(is_kind, 1);
}

}  // namespace

// Packs the fragments a few at a time, and joins the pieces on the device.
class ResidentGraphs::Loader {
 public:
  explicit Loader(ResidentGraphs& into) : into_(into), device_(into.placement_.device) {}

  int64_t bytes() const { return bytes_; }

  void add(std::span<const uint32_t> fragments) {
    const Packer& packer = *into_.packer_;
    const int32_t first_node = into_.first_nodes_.back();
    std::vector<int32_t> ends;  // of each fragment's nodes, among these
    for (const uint32_t fragment : fragments) {
      into_.place_of_fragment_[fragment] = static_cast<int32_t>(into_.first_nodes_.size() - 1);
      into_.first_nodes_.push_back(into_.first_nodes_.back() + packer.node_count(fragment));
      ends.push_back(into_.first_nodes_.back() - first_node);
    }
    const auto add_lists = [&](Lists& lists, const std::vector<int32_t>& offsets,
                               const std::vector<int32_t>& columns, int32_t first_column,
                               const at::Tensor& values) {
      const int32_t first_entry = lists.fragment_starts.back();
      for (const int32_t end : ends) lists.fragment_starts.push_back(first_entry + offsets[end]);
      const auto starts = std::span(offsets).first(offsets.size() - 1);
      append(lists.node_starts, upload_int32(starts, device_).add_(first_entry));
      append(lists.columns, upload_int32(columns, device_).add_(first_column));
      append(lists.values, values);
    };

    const PackedGraphs packed = packer.pack_graphs(fragments);
    const SparseRows &features = packed.features, &adjacency = packed.adjacency;
    add_lists(into_.features_, features.offsets, features.columns, 0,
              upload_reals(features.weights, device_, into_.placement_.weights()));
    if (packer.options().edges == Edges::typed) {
      const TypedEdges edges = packer.pack_edges(fragments);
      add_lists(into_.edges_, edges.offsets, edges.sources, first_node,
                upload_int32(edges.types, device_));
    } else if (packer.options().edges == Edges::adjacency) {
      add_lists(into_.adjacency_, adjacency.offsets, adjacency.columns, first_node,
                upload_reals(adjacency.weights, device_, into_.placement_.activations));
    }
    if (packer.options().token_dropout > 0) {
      append(into_.tokens_, upload_int32(packer.feature_tokens(fragments), device_));
    }
    int32_t first = 0;
    for (const int32_t end : ends) {
      const int32_t last = features.offsets[end];
      std::vector<int32_t> rows(features.columns.begin() + first, features.columns.begin() + last);
      std::ranges::sort(rows);
      std::ranges::unique_copy(rows, std::back_inserter(into_.table_rows_));
      into_.first_table_rows_.push_back(into_.table_rows_.size());
      first = last;
    }
  }

  void finish() {
    for (auto& [whole, pieces] : pieces_) *whole = at::cat(std::exchange(pieces, {}));
  }

 private:
  void append(at::Tensor& whole, const at::Tensor& piece) {
    pieces_[&whole].push_back(piece);
    bytes_ += static_cast<int64_t>(piece.nbytes());
  }

  ResidentGraphs& into_;
  at::Device device_;
  std::map<at::Tensor*, std::vector<at::Tensor>> pieces_;
  int64_t bytes_ = 0;
};

// Some of the fragments, laid end to end.
class ResidentGraphs::Selection {
 public:
  struct Gathered {
    at::Tensor offsets, columns, values;
    Stretches::Spelt entries;
  };

  Selection(const ResidentGraphs& from, std::span<const uint32_t> fragments)
      : device_(from.placement_.device) {
    for (const uint32_t fragment : fragments) {
      places_.push_back(from.place_of_fragment_.at(fragment));
      TORCH_CHECK(places_.back() >= 0, "fragment ", fragment, " is not on the device");
    }
    const Stretches stretches = stretches_in(from.first_nodes_);
    starts = upload_int32(stretches.offsets(), device_);
    nodes = stretches.spell(device_);
  }

  Gathered gather(const Lists& lists) const {
    const Stretches stretches = stretches_in(lists.fragment_starts);
    const Stretches::Spelt entries = stretches.spell(device_);
    const at::Tensor node_starts = lists.node_starts.index_select(0, nodes.rows)
                                       .sub_(entries.shifts.index_select(0, nodes.stretch));
    return {at::constant_pad_nd(node_starts, {0, 1}, stretches.offsets().back()),
            lists.columns.index_select(0, entries.rows), lists.values.index_select(0, entries.rows),
            entries};
  }

  // For lists whose columns are nodes, which get their places in the selection.
  Gathered gather_links(const Lists& lists) const {
    Gathered links = gather(lists);
    links.columns.sub_(nodes.shifts.index_select(0, links.entries.stretch));
    return links;
  }

  at::Tensor starts;  // of each fragment's nodes
  Stretches::Spelt nodes;

 private:
  Stretches stretches_in(const std::vector<int32_t>& bounds) const {
    Stretches stretches;
    for (const int32_t at : places_) stretches.add(bounds[at], bounds[at + 1] - bounds[at]);
    return stretches;
  }

  at::Device device_;
  std::vector<int32_t> places_;
};

std::optional<ResidentGraphs> ResidentGraphs::load(const Packer& packer,
                                                   std::span<const uint32_t> fragments,
                                                   const Placement& placement, int64_t most_bytes) {
  // The device cannot repeat a featuriser's dropout.
  if (packer.options().featuriser) return std::nullopt;
  // An entry takes six bytes or more, so all can then be counted in 32 bits.
  most_bytes = std::min(most_bytes, int64_t{4} * std::numeric_limits<int32_t>::max());
  int64_t nodes = 0;
  for (const uint32_t fragment : fragments) nodes += packer.node_count(fragment);
  if (nodes == 0 || nodes * kLeastNodeBytes > most_bytes) return std::nullopt;

  ResidentGraphs resident(packer, placement);
  resident.place_of_fragment_.assign(packer.data().fragment_count(), -1);
  Loader loader(resident);
  for (size_t first = 0; first < fragments.size(); first += kFragmentsPackedAtOnce) {
    loader.add(
        fragments.subspan(first, std::min(kFragmentsPackedAtOnce, fragments.size() - first)));
    if (loader.bytes() > most_bytes) return std::nullopt;
    stop_if_signalled();
  }
  loader.finish();
  resident.bytes_ = loader.bytes();
  return resident;
}

GraphBatch ResidentGraphs::graphs(std::span<const uint32_t> fragments,
                                  std::optional<uint64_t> dropout_seed) const {
  const Selection selection(*this, fragments);
  const Selection::Gathered features = selection.gather(features_);
  GraphBatch batch = empty_batch(packer_->graph_offsets(fragments), placement_);
  batch.features = {features.offsets, features.columns, features.values};
  if (adjacency_.columns.defined()) {
    const Selection::Gathered adjacency = selection.gather_links(adjacency_);
    batch.adjacency = {adjacency.offsets, adjacency.columns, adjacency.values};
  }
  if (!dropout_seed) return batch;

  const DeviceDraws draws(*dropout_seed, fragments, placement_.device);
  const at::Tensor& fragment = selection.nodes.stretch;
  batch.dropout_masks =
      draws.masks(fragment, at::arange(fragment.size(0), fragment.options())
                                .sub_(selection.starts.index_select(0, fragment)));
  if (tokens_.defined()) {
    const at::Tensor tokens = tokens_.index_select(0, features.entries.rows);
    const at::Tensor hidden =
        draws.hides(features.entries.stretch, tokens, packer_->options().token_dropout);
    batch.features.weights =
        weights_without(hidden, tokens, fragment.size(0), placement_.weights());
  }
  return batch;
}

EdgeBatch ResidentGraphs::edges(std::span<const uint32_t> fragments) const {
  const Selection::Gathered edges = Selection(*this, fragments).gather_links(edges_);
  return {edges.offsets, edges.columns, edges.values};
}

std::span<const int32_t> ResidentGraphs::table_rows(uint32_t fragment) const {
  const int32_t at = place_of_fragment_[fragment];
  return {table_rows_.data() + first_table_rows_[at],
          table_rows_.data() + first_table_rows_[at + 1]};
}

}  // namespace magnet
