#include "eval/scoring.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/log.h"
#include "base/progress.h"
#include "base/runs.h"
#include "base/stop.h"
#include "eval/class_pairs.h"
#include "models/feeder.h"
#include "runtime/capacity.h"
#include "runtime/out_of_memory.h"

namespace magnet {
namespace {

constexpr int64_t kMostTileNodes = int64_t{1} << 30;
// Encoding a fragment costs about as much as projecting it this many times.
constexpr int64_t kProjectionsInAnEncoding = 5;

constexpr std::string_view kLessToScore =
    "lower eval.memory_mb (--memory-mb), or preprocess or scan with a lower --max-nodes";

class Scorer {
 public:
  Scorer(const Model& model, const Packer& packer, const Runtime& runtime,
         const ScoringOptions& options)
      : model_(model),
        packer_(packer),
        runtime_(runtime),
        placement_(runtime.placement()),
        feeder_(packer, placement_) {
    const auto [suited, budget] =
        scoring_capacity(runtime, model.node_bytes().scoring, options.memory_mb << 20);
    // Other models pack a fragment only once anyway.
    if (packer.options().edges == Edges::typed)
      resident_bytes_ = std::min(budget, room_for_graphs(runtime));
    fitting_nodes_ = batch_nodes_ = options.batch_nodes > 0 ? options.batch_nodes : suited;
    const at::Tensor states = at::zeros(
        {1, model.encoding_width()}, at::device(placement_.device).dtype(placement_.activations));
    size_t node_bytes = states.nbytes();
    tile_nodes_ = std::min<int64_t>(budget / node_bytes, kMostTileNodes);
    for (const at::Tensor& part : model.project(states)) node_bytes += part.nbytes();
    projected_tile_nodes_ = std::min<int64_t>(budget / node_bytes, kMostTileNodes);
  }

  // Groups pairs, by index, so that the encodings that a group needs fit in memory: the fragments
  // are cut into blocks of half the budget, and a group is the pairs between two blocks.
  std::vector<std::vector<size_t>> tiles(const std::vector<Pair>& pairs) const {
    const std::vector<uint32_t> fragments = fragments_in(pairs);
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
  at::Tensor score(const std::vector<Pair>& pairs, Progress& progress) {
    const FragmentLayout layout = packer_.lay_out(pairs);
    if (resident_bytes_ > 0) feeder_.keep_on_device(layout.fragments, resident_bytes_);
    Encodings encodings{encode(layout)};
    if (projecting_pays(pairs, encodings.states))
      encodings.projections = model_.project(encodings.states);
    const auto nodes = [&](size_t at) {
      return packer_.node_count(pairs[at].a) + packer_.node_count(pairs[at].b);
    };
    const auto bounds = cut_into_runs(pairs.size(), batch_nodes_, nodes);
    const at::Tensor scores = at::zeros({std::ssize(pairs)}, at::device(placement_.device));
    for (size_t run = 0; run + 1 < bounds.size(); ++run) {
      if (static_cast<int>(run % runtime_.size()) == runtime_.rank()) {
        in_parts_that_fit(bounds[run], bounds[run + 1], nodes, [&](size_t first, size_t count) {
          const PairBatch batch = feeder_.pairs(std::span(pairs).subspan(first, count), layout);
          scores.narrow(0, first, count).copy_(model_.match(encodings, batch));
        });
      }
      progress.advance(bounds[run + 1] - bounds[run]);
    }
    // Rounding can take the cosine of equal vectors just past 1.
    return scores.cpu().clamp_(-1, 1);
  }

  // This rank's vectors, with zeros where another rank's go.
  at::Tensor embed(const std::vector<uint32_t>& fragments, Progress& progress) {
    const auto nodes = [&](size_t at) { return packer_.work({fragments[at]}); };
    const auto bounds = cut_into_runs(fragments.size(), batch_nodes_, nodes);
    const at::Tensor vectors =
        at::zeros({std::ssize(fragments), model_.embedding_width()}, at::device(placement_.device));
    for (size_t run = 0; run + 1 < bounds.size(); ++run) {
      progress.advance(bounds[run + 1] - bounds[run]);
      if (static_cast<int>(run % runtime_.size()) != runtime_.rank()) continue;
      in_parts_that_fit(bounds[run], bounds[run + 1], nodes, [&](size_t first, size_t count) {
        const auto some = plain_instances(std::span(fragments).subspan(first, count));
        vectors.narrow(0, first, count)
            .copy_(model_.embed(model_.encode(feeder_.graphs(some)), feeder_.sets(some)));
      });
    }
    return vectors.cpu();
  }

 private:
  // Calls work(first, count) for the items [first, last): at once, unless memory has run out.
  template <class Nodes, class Work>
  void in_parts_that_fit(size_t first, size_t last, Nodes nodes_of, Work work) {
    while (first < last) {
      size_t end = first + 1;
      int64_t nodes = nodes_of(first);
      while (end < last && nodes + nodes_of(end) <= fitting_nodes_) nodes += nodes_of(end++);
      if (end == first + 1) {
        work(first++, 1);
      } else if (fits_in_memory([&] { work(first, end - first); })) {
        first = end;
      } else {
        fitting_nodes_ = nodes / 2;
        log_warning("scoring ran out of memory in a batch of {} nodes: going on with {}", nodes,
                    fitting_nodes_);
      }
    }
  }

  // Whether the projections fit the budget, and this rank's pairs would compute more of them.
  bool projecting_pays(const std::vector<Pair>& pairs, const at::Tensor& states) const {
    if (states.size(0) > projected_tile_nodes_) return false;
    int64_t matched = 0;
    for (const Pair& pair : pairs)
      matched += packer_.node_count(pair.a) + packer_.node_count(pair.b);
    return matched / runtime_.size() > states.size(0);
  }

  // Each rank encodes one stretch of the fragments, and sends it to the others.
  at::Tensor encode(const FragmentLayout& layout) {
    const auto nodes = [&](size_t at) { return packer_.work({layout.fragments[at]}); };
    const auto bounds = cut_into_runs(layout.fragments.size(), batch_nodes_, nodes);
    at::Tensor encodings = at::empty({layout.first_rows.back(), model_.encoding_width()},
                                     at::device(placement_.device).dtype(placement_.activations));
    const auto first_run = [&](int rank) { return (bounds.size() - 1) * rank / runtime_.size(); };
    const auto rows = [&](size_t first, size_t last) {
      return encodings.slice(0, layout.first_rows[first], layout.first_rows[last]);
    };
    for (size_t run = first_run(runtime_.rank()); run < first_run(runtime_.rank() + 1); ++run) {
      in_parts_that_fit(bounds[run], bounds[run + 1], nodes, [&](size_t first, size_t count) {
        const GraphBatch graphs = feeder_.graphs(std::span(layout.fragments).subspan(first, count));
        rows(first, first + count).copy_(model_.encode(graphs));
      });
      stop_if_signalled();
    }
    for (int rank = 0; rank < runtime_.size(); ++rank) {
      const at::Tensor stretch = rows(bounds[first_run(rank)], bounds[first_run(rank + 1)]);
      if (stretch.numel() > 0) runtime_.broadcast(stretch, rank);
    }
    return encodings;
  }

  const Model& model_;
  const Packer& packer_;
  const Runtime& runtime_;
  Placement placement_;
  Feeder feeder_;
  int64_t resident_bytes_ = 0;
  int64_t batch_nodes_;    // the same on all ranks
  int64_t fitting_nodes_;  // less, once this rank has run out of memory
  int64_t tile_nodes_;
  int64_t projected_tile_nodes_ = 0;
};

}  // namespace

ScoredPairs score_split(const Model& model, const Packer& packer, const std::string& split,
                        const Runtime& runtime, const ScoringOptions& options) {
  return score_pairs(model, packer, judged_pairs(packer.data(), split), split, runtime, options);
}

ScoredPairs score_pairs(const Model& model, const Packer& packer, std::vector<Pair> listed,
                        const std::string& name, const Runtime& runtime,
                        const ScoringOptions& options) try {
  if (!model.matches()) {
    const Embeddings embeddings =
        embed_fragments(model, packer, fragments_in(listed), name, runtime, options);
    return score_by_embedding(embeddings, std::move(listed));
  }
  const at::NoGradGuard no_gradients;
  ScoredPairs scored{std::move(listed), {}};
  scored.scores.resize(scored.pairs.size());

  Scorer scorer(model, packer, runtime, options);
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
} catch (const std::exception& error) {
  explain_lack_of_memory(error, "scoring " + name, kLessToScore);
  throw;
}

Embeddings embed_fragments(const Model& model, const Packer& packer,
                           std::vector<uint32_t> fragments, const std::string& name,
                           const Runtime& runtime, const ScoringOptions& options) try {
  const at::NoGradGuard no_gradients;
  Progress progress("embedding " + name, fragments.size());
  const at::Tensor vectors = Scorer(model, packer, runtime, options).embed(fragments, progress);
  runtime.host().all_reduce(vectors.data_ptr(), vectors.numel(), Element::float32);
  if (!vectors.isfinite().all().item<bool>()) {
    throw std::runtime_error("the model gives embeddings that are not finite on " + name);
  }
  const at::Tensor lengths = vectors.norm(2, {1}, /*keepdim=*/true);
  return {std::move(fragments), vectors.div_(lengths.clamp_min(std::numeric_limits<float>::min()))};
} catch (const std::exception& error) {
  explain_lack_of_memory(error, "embedding " + name, kLessToScore);
  throw;
}

}  // namespace magnet
