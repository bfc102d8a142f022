#include "train/step/step.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include "base/log.h"
#include "dist/activity.h"
#include "runtime/out_of_memory.h"

namespace magnet {

namespace {

// Replaces each tensor by a leaf that collects gradients, and returns the tensors that they belong
// to, with the leaves' gradients in `collected`.
std::vector<at::Tensor> cut_graph(Encodings& encodings, std::vector<at::Tensor>& collected) {
  std::vector<at::Tensor> originals;
  const auto cut = [&](at::Tensor& tensor) {
    originals.push_back(tensor);
    tensor = tensor.detach().requires_grad_();
    tensor.mutable_grad() = collected.emplace_back(at::zeros(tensor.sizes(), tensor.options()));
  };
  cut(encodings.states);
  for (at::Tensor& projection : encodings.projections) cut(projection);
  return originals;
}

at::Tensor embedding_loss(const Model& model, const Loss& loss, const at::Tensor& states,
                          const EmbeddedPairs& pairs) {
  const at::Tensor vectors = model.embed(states, pairs.fragments);
  const at::Tensor scores =
      at::cosine_similarity(vectors.index_select(0, pairs.a), vectors.index_select(0, pairs.b));
  return loss.embedding_weight * loss.sum(scores, pairs.labels);
}

}  // namespace

std::vector<at::Tensor> add_gradients(const Model& model, const Loss& loss, const Pass& pass,
                                      Optimizer& optimizer, StepClock& clock) {
  optimizer.touch(pass.table_rows);
  Encodings encodings{model.encode(pass.graphs)};
  if (encodings.states.is_cpu() && !pass.matches.empty())
    encodings.projections = model.project(encodings.states);

  // Each match frees its activations before the next begins. The way back through the encoder is
  // then taken once, for all of them.
  std::vector<at::Tensor> encoded, gradients;
  if (pass.matches.size() + (pass.embedded ? 1 : 0) > 1) encoded = cut_graph(encodings, gradients);
  const auto descend = [&](const at::Tensor& loss_sum) {
    clock.end(Phase::forward);
    optimizer.backward(loss_sum);
    clock.end(Phase::backward);
  };
  if (pass.embedded) descend(embedding_loss(model, loss, encodings.states, *pass.embedded));
  std::vector<at::Tensor> scores;
  for (const Match& match : pass.matches) {
    const at::Tensor found = model.match(encodings, match.pairs);
    scores.push_back(found.detach());
    descend(loss.sum(found, match.labels));
  }
  if (!encoded.empty()) {
    torch::autograd::backward(encoded, gradients);
    clock.end(Phase::backward);
  }
  return scores;
}

std::optional<StepBatch> add_next_step(const Model& model, const Loss& loss, BatchStream& batches,
                                       Optimizer& optimizer, StepClock& clock) {
  const auto fits = [&](const Pass& pass) {
    const bool done = fits_in_memory([&] { add_gradients(model, loss, pass, optimizer, clock); });
    note_progress();
    return done;
  };
  while (true) {
    std::optional<StepBatch> batch = batches.next();
    if (!batch) return batch;
    clock.end(Phase::data);
    const auto failed = std::ranges::find_if_not(batch->passes, fits);
    if (failed == batch->passes.end()) return batch;

    const std::string fault =
        fmt::format("step {} ran out of {} in a pass of {} nodes", batch->after.step,
                    optimizer.gradients().is_cuda() ? "GPU memory" : "memory", failed->nodes);
    if (!batches.repeat_with_less_memory(*failed)) {
      throw std::runtime_error(fault +
                               ", which cannot be divided: lower model.width or train.batch_size, "
                               "or preprocess with a lower --max-nodes");
    }
    optimizer.discard_gradients();
    log_warning("{}: going on with train.pass_nodes={}", fault, batches.pass_nodes());
  }
}

}  // namespace magnet
