#include "objectives/pairs/passes.h"

#include <ATen/ATen.h>

#include <algorithm>

namespace magnet {
namespace {

EmbeddedPairs prepare_embedded(std::span<const Pair> pairs, const FragmentLayout& layout,
                               const Placement& placement) {
  const auto places = [&](uint32_t Pair::* side) {
    std::vector<int32_t> found;
    for (const Pair& pair : pairs) found.push_back(layout.place_of(pair.*side));
    return upload_indices(found, placement.device);
  };
  return {upload_sets(layout.first_rows, placement.device), places(&Pair::a), places(&Pair::b),
          upload_labels(pairs, placement)};
}

// Replaces each tensor that needs a gradient by a leaf that collects it, and returns the tensors
// that they stand for, with the leaves' gradients in `collected`.
std::vector<at::Tensor> cut_graph(Encodings& encodings, std::vector<at::Tensor>& collected) {
  std::vector<at::Tensor> originals;
  const auto cut = [&](at::Tensor& tensor) {
    if (!tensor.requires_grad()) return;
    originals.push_back(tensor);
    tensor = tensor.detach().requires_grad_();
    tensor.mutable_grad() = collected.emplace_back(at::zeros(tensor.sizes(), tensor.options()));
  };
  cut(encodings.states);
  for (at::Tensor& projection : encodings.projections) cut(projection);
  return originals;
}

at::Tensor embedding_loss(const Model& model, const PairLoss& loss, const at::Tensor& states,
                          const EmbeddedPairs& pairs) {
  const at::Tensor vectors = model.embed(states, pairs.fragments);
  const at::Tensor scores =
      at::cosine_similarity(vectors.index_select(0, pairs.a), vectors.index_select(0, pairs.b));
  return loss.embedding_weight * loss.sum(scores, pairs.labels);
}

}  // namespace

Pass prepare_pass(const Feeder& feeder, const PassPlan& plan, std::optional<uint64_t> dropout_seed,
                  bool embeds, const IsMatched& is_matched) {
  std::vector<Pair> all;
  for (const std::vector<Pair>& pairs : plan) all.insert(all.end(), pairs.begin(), pairs.end());
  const FragmentLayout layout = feeder.packer().lay_out(all);
  Pass pass{feeder.training_graphs(plain_instances(layout.fragments), dropout_seed),
            {},
            {layout.first_rows.back(), all.size()}};
  if (embeds) pass.embedded = prepare_embedded(all, layout, feeder.placement());
  for (std::vector<Pair> pairs : plan) {
    std::erase_if(pairs, std::not_fn(is_matched));
    if (pairs.empty()) continue;
    pass.matches.push_back({feeder.pairs(pairs, layout), upload_labels(pairs, feeder.placement())});
    pass.size.nodes =
        std::max<int64_t>(pass.size.nodes, pass.matches.back().pairs.graphs.offsets.back());
  }
  return pass;
}

std::vector<at::Tensor> descend_pass(const Pass& pass, const PairLoss& loss, Descent& descent,
                                     LossSum& total) {
  const Model& model = descent.model();
  Encodings encodings{descent.encode(pass.graphs)};
  if (!pass.matches.empty()) encodings.projections = model.project(encodings.states);

  // Each match frees its activations before the next begins. The way back through the encoder is
  // then taken once, for all of them.
  std::vector<at::Tensor> encoded, gradients;
  if (pass.matches.size() + (pass.embedded ? 1 : 0) > 1) encoded = cut_graph(encodings, gradients);
  const auto descend = [&](const at::Tensor& loss_sum) {
    descent.backward(loss_sum);
    total.add(loss_sum);
  };
  if (pass.embedded) descend(embedding_loss(model, loss, encodings.states, *pass.embedded));
  std::vector<at::Tensor> scores;
  for (const Match& match : pass.matches) {
    const at::Tensor found = model.match(encodings, match.pairs);
    scores.push_back(found.detach());
    descend(loss.sum(found, match.labels));
  }
  if (!encoded.empty()) descent.backward(encoded, gradients);
  return scores;
}

LossSum PairWork::descend(Descent& descent) const {
  LossSum total{{}, pairs};
  for (const Pass& pass : passes) {
    descent.pass(pass.size, [&] { descend_pass(pass, loss, descent, total); });
  }
  return total;
}

}  // namespace magnet
