#include "train/step/step.h"

#include <ATen/ATen.h>

namespace magnet {

std::vector<at::Tensor> add_gradients(const Model& model, const Loss& loss, const Pass& pass,
                                      Optimizer& optimizer, StepClock& clock) {
  const at::Tensor scores = model.match(model.encode(pass.graphs), pass.pairs);
  clock.end(Phase::forward);
  optimizer.backward(loss.sum(scores, pass.labels));
  clock.end(Phase::backward);
  return {scores};
}

}  // namespace magnet
