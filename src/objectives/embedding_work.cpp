#include "objectives/embedding_work.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "base/runs.h"
#include "models/inputs/dealing.h"

namespace magnet {

EmbeddingWork::EmbeddingWork(std::span<const Instance> instances, const Lesson& lesson,
                             const PassLimits& limits, std::optional<uint64_t> dropout_seed)
    : count_(std::ssize(instances)) {
  const Feeder& feeder = lesson.feeder;
  const at::Device device = feeder.placement().device;
  std::vector<int32_t> own =
      places_of_rank(instances, feeder.packer(), lesson.costs, lesson.rank, lesson.ranks);
  // In the order of the shards, so that each is opened once.
  std::ranges::stable_sort(own, {}, [&](int32_t place) { return instances[place].fragment; });
  const auto nodes_at = [&](size_t at) { return feeder.packer().work(instances[own[at]]); };
  const std::vector<size_t> bounds = cut_into_runs(own.size(), limits.pass_nodes, nodes_at);
  int64_t waiting = 0;  // nodes of the passes from first_kept_ on
  for (size_t run = 0; run + 1 < bounds.size(); ++run) {
    const std::span<const int32_t> places = run_of(own, bounds, run);
    std::vector<Instance> some;
    for (const int32_t place : places) some.push_back(instances[place]);
    int64_t nodes = 0;
    for (const Instance& instance : some) nodes += feeder.packer().work(instance);
    passes_.push_back({feeder.training_graphs(some, dropout_seed),
                       feeder.sets(some),
                       upload_indices(places, device),
                       {nodes, some.size()}});
    waiting += nodes;
    while (waiting > limits.kept_nodes && first_kept_ + 1 < passes_.size())
      waiting -= passes_[first_kept_++].size.nodes;
  }
}

LossSum EmbeddingWork::descend(Descent& descent) const {
  const Model& model = descent.model();
  const at::Tensor own =
      at::zeros({count_, model.embedding_width()}, model.parameters().flat().options());
  std::vector<at::Tensor> kept(passes_.size());
  for (size_t i = 0; i < passes_.size(); ++i) {
    descent.pass(passes_[i].size, [&] {
      const at::AutoGradMode keeps_activations(i >= first_kept_);
      const at::Tensor units = embed(passes_[i], descent);
      own.index_copy_(0, passes_[i].places, units.detach());
      if (i >= first_kept_) kept[i] = units;
    });
  }

  const at::Tensor all = descent.gather(own).detach().requires_grad_();
  LossSum loss = descend_to(all, descent);

  // The kept passes go first, and leave their memory to those that are encoded again.
  for (size_t i = passes_.size(); i-- > 0;) {
    descent.pass(passes_[i].size, [&] {
      const at::Tensor units =
          i >= first_kept_ ? std::exchange(kept[i], {}) : embed(passes_[i], descent);
      descent.backward({units}, {all.grad().index_select(0, passes_[i].places)});
    });
  }
  if (!descent.speaks_for_all()) loss.sum = at::Tensor();
  return loss;
}

at::Tensor EmbeddingWork::embed(const Part& pass, Descent& descent) {
  constexpr double kShortestEmbedding = 1e-12;
  const at::Tensor vectors = descent.model().embed(descent.encode(pass.graphs), pass.instances);
  return vectors / vectors.norm(2, {1}, /*keepdim=*/true).clamp_min(kShortestEmbedding);
}

}  // namespace magnet
