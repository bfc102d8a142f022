#include "eval/scoring.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/progress.h"
#include "base/stop.h"

namespace magnet {
namespace {

// A CPU wants activations that stay in its cache.
constexpr int64_t kCpuBatchNodes = 2048;
constexpr int64_t kMostTileNodes = int64_t{1} << 30;
// Encoding a fragment costs about as much as projecting it this many times.
constexpr int64_t kProjectionsInAnEncoding = 5;

// Bounds [0, ..., count] of consecutive runs whose weights add up to `limit` at most. A heavier
// item is a run of its own.
template <class Weight>
std::vector<size_t> cut_into_runs(size_t count, int64_t limit, Weight weight) {
  std::vector<size_t> bounds;
  int64_t load = 0;
  for (size_t item = 0; item < count; ++item) {
    load += weight(item);
    if (item > 0 && load <= limit) continue;
    bounds.push_back(item);
    load = weight(item);
  }
  bounds.push_back(count);
  return bounds;
}

template <class Item>
std::span<const Item> run_of(const std::vector<Item>& items, const std::vector<size_t>& bounds,
                             size_t run) {
  return std::span(items).subspan(bounds[run], bounds[run + 1] - bounds[run]);
}

class Scorer {
 public:
  Scorer(const Model& model, const Packer& packer, const Runtime& runtime,
         const ScoringOptions& options)
      : model_(model), packer_(packer), runtime_(runtime), placement_(runtime.placement()) {
    const int64_t suited =
        placement_.device.is_cuda() ? placement_.gpu_batch_nodes : kCpuBatchNodes;
    batch_nodes_ = options.batch_nodes > 0 ? options.batch_nodes : suited;
    const int64_t budget = options.memory_mb << 20;
    const at::Tensor states = at::zeros({1, model.encoding_width()}, placement_.activations);
    size_t node_bytes = states.nbytes();
    tile_nodes_ = std::min<int64_t>(budget / node_bytes, kMostTileNodes);
    if (placement_.device.is_cuda()) return;
    for (const at::Tensor& part : model.project(states)) node_bytes += part.nbytes();
    projected_tile_nodes_ = std::min<int64_t>(budget / node_bytes, kMostTileNodes);
  }

  // Groups pairs, by index, so that the encodings that a group needs fit in memory: the fragments
  // are cut into blocks of half the budget, and a group is the pairs between two blocks.
  std::vector<std::vector<size_t>> tiles(const std::vector<Pair>& pairs) const {
    std::vector<bool> named(packer_.data().fragment_count());
    for (const Pair& pair : pairs) named[pair.a] = named[pair.b] = true;
    std::vector<uint32_t> fragments;
    for (uint32_t index = 0; index < named.size(); ++index) {
      if (named[index]) fragments.push_back(index);
    }
    const auto nodes = [&](size_t at) { return packer_.node_count(fragments[at]); };
    const auto blocks_within = [&](int64_t limit) {
      const std::vector<size_t> whole = cut_into_runs(fragments.size(), limit, nodes);
      return whole.size() > 2 ? cut_into_runs(fragments.size(), limit / 2, nodes) : whole;
    };
    // Tiles with room for the projections are smaller, and each encodes its fragments again.
    std::vector<size_t> bounds = blocks_within(projected_tile_nodes_);
    if (projected_tile_nodes_ == 0 ||
        kProjectionsInAnEncoding * (bounds.size() - 1) * fragments.size() > 2 * pairs.size()) {
      bounds = blocks_within(tile_nodes_);
    }
    std::vector<size_t> block_of(packer_.data().fragment_count());
    for (size_t block = 0; block + 1 < bounds.size(); ++block) {
      for (const uint32_t fragment : run_of(fragments, bounds, block)) block_of[fragment] = block;
    }
    std::map<std::pair<size_t, size_t>, std::vector<size_t>> by_blocks;
    for (size_t i = 0; i < pairs.size(); ++i) {
      by_blocks[std::minmax(block_of[pairs[i].a], block_of[pairs[i].b])].push_back(i);
    }
    std::vector<std::vector<size_t>> groups;
    groups.reserve(by_blocks.size());
    for (auto& entry : by_blocks) groups.push_back(std::move(entry.second));
    return groups;
  }

  // This rank's scores, with zeros where another rank's go.
  at::Tensor score(const std::vector<Pair>& pairs, Progress& progress) const {
    const FragmentLayout layout = packer_.lay_out(pairs);
    Encodings encodings{encode(layout)};
    if (projecting_pays(pairs, encodings.states))
      encodings.projections = model_.project(encodings.states);
    const auto bounds = cut_into_runs(pairs.size(), batch_nodes_, [&](size_t at) {
      return packer_.node_count(pairs[at].a) + packer_.node_count(pairs[at].b);
    });
    const at::Tensor scores = at::zeros({std::ssize(pairs)}, at::device(placement_.device));
    for (size_t run = 0; run + 1 < bounds.size(); ++run) {
      const auto batch = run_of(pairs, bounds, run);
      if (static_cast<int>(run % runtime_.size()) == runtime_.rank()) {
        scores.narrow(0, bounds[run], batch.size())
            .copy_(model_.match(encodings, upload(packer_.pack_pairs(batch, layout), placement_)));
      }
      progress.advance(batch.size());
    }
    // Rounding can take the cosine of equal vectors just past 1.
    return scores.cpu().clamp_(-1, 1);
  }

  // This rank's vectors, with zeros where another rank's go.
  at::Tensor embed(const std::vector<uint32_t>& fragments, Progress& progress) const {
    const auto bounds = cut_into_runs(fragments.size(), batch_nodes_,
                                      [&](size_t at) { return packer_.node_count(fragments[at]); });
    const at::Tensor vectors =
        at::zeros({std::ssize(fragments), model_.embedding_width()}, at::device(placement_.device));
    for (size_t run = 0; run + 1 < bounds.size(); ++run) {
      const auto some = run_of(fragments, bounds, run);
      progress.advance(some.size());
      if (some.empty() || static_cast<int>(run % runtime_.size()) != runtime_.rank()) continue;
      std::vector<int32_t> offsets = {0};
      for (const uint32_t fragment : some)
        offsets.push_back(offsets.back() + packer_.node_count(fragment));
      const at::Tensor states = model_.encode(upload(packer_.pack_graphs(some), placement_));
      vectors.narrow(0, bounds[run], some.size())
          .copy_(model_.embed(states, upload_sets(std::move(offsets), placement_.device)));
    }
    return vectors.cpu();
  }

 private:
  // Whether the projections fit the budget, and this rank's pairs would compute more of them.
  bool projecting_pays(const std::vector<Pair>& pairs, const at::Tensor& states) const {
    if (states.size(0) > projected_tile_nodes_) return false;
    int64_t matched = 0;
    for (const Pair& pair : pairs)
      matched += packer_.node_count(pair.a) + packer_.node_count(pair.b);
    return matched / runtime_.size() > states.size(0);
  }

  // Each rank encodes one stretch of the fragments, and sends it to the others.
  at::Tensor encode(const FragmentLayout& layout) const {
    const auto bounds = cut_into_runs(layout.fragments.size(), batch_nodes_, [&](size_t at) {
      return layout.first_rows[at + 1] - layout.first_rows[at];
    });
    at::Tensor encodings = at::empty({layout.first_rows.back(), model_.encoding_width()},
                                     at::device(placement_.device).dtype(placement_.activations));
    const auto first_run = [&](int rank) { return (bounds.size() - 1) * rank / runtime_.size(); };
    const auto rows = [&](size_t from_run, size_t to_run) {
      return encodings.slice(0, layout.first_rows[bounds[from_run]],
                             layout.first_rows[bounds[to_run]]);
    };
    for (size_t run = first_run(runtime_.rank()); run < first_run(runtime_.rank() + 1); ++run) {
      const PackedGraphs packed = packer_.pack_graphs(run_of(layout.fragments, bounds, run));
      rows(run, run + 1).copy_(model_.encode(upload(packed, placement_)));
      stop_if_signalled();
    }
    for (int rank = 0; rank < runtime_.size(); ++rank) {
      const at::Tensor stretch = rows(first_run(rank), first_run(rank + 1));
      if (stretch.numel() > 0) runtime_.broadcast(stretch, rank);
    }
    return encodings;
  }

  const Model& model_;
  const Packer& packer_;
  const Runtime& runtime_;
  Placement placement_;
  int64_t batch_nodes_;
  int64_t tile_nodes_;
  int64_t projected_tile_nodes_ = 0;
};

}  // namespace

ScoredPairs score_split(const Model& model, const Packer& packer, const std::string& split,
                        const Runtime& runtime, const ScoringOptions& options) {
  const Dataset& data = packer.data();
  return score_pairs(model, packer, data.read_pairs(split, 0, data.split(split).pairs), split,
                     runtime, options);
}

ScoredPairs score_pairs(const Model& model, const Packer& packer, std::vector<Pair> listed,
                        const std::string& name, const Runtime& runtime,
                        const ScoringOptions& options) {
  const at::NoGradGuard no_gradients;
  ScoredPairs scored{std::move(listed), {}};
  scored.scores.resize(scored.pairs.size());

  const Scorer scorer(model, packer, runtime, options);
  Progress progress("scoring " + name, scored.pairs.size());
  for (const auto& tile : scorer.tiles(scored.pairs)) {
    std::vector<Pair> pairs;
    pairs.reserve(tile.size());
    for (const size_t index : tile) pairs.push_back(scored.pairs[index]);
    const at::Tensor scores = scorer.score(pairs, progress);
    const auto* next = scores.const_data_ptr<float>();
    for (const size_t index : tile) scored.scores[index] = *next++;
  }
  runtime.host().all_reduce(scored.scores.data(), scored.scores.size(), Element::float32);
  if (!std::ranges::all_of(scored.scores, [](float score) { return std::isfinite(score); })) {
    throw std::runtime_error("the model gives scores that are not finite on " + name);
  }
  return scored;
}

Embeddings embed_fragments(const Model& model, const Packer& packer,
                           std::vector<uint32_t> fragments, const std::string& name,
                           const Runtime& runtime, const ScoringOptions& options) {
  const at::NoGradGuard no_gradients;
  Progress progress("embedding " + name, fragments.size());
  const at::Tensor vectors = Scorer(model, packer, runtime, options).embed(fragments, progress);
  runtime.host().all_reduce(vectors.data_ptr(), vectors.numel(), Element::float32);
  const at::Tensor lengths = vectors.norm(2, {1}, /*keepdim=*/true);
  return {std::move(fragments), vectors / lengths.clamp_min(std::numeric_limits<float>::min())};
}

}  // namespace magnet
