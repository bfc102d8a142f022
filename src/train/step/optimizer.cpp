#include "train/step/optimizer.h"

#include <ATen/ATen.h>

namespace magnet {
namespace {

constexpr const char* kMean = "adam.mean/";
constexpr const char* kVariance = "adam.variance/";
constexpr const char* kUpdates = "adam.updates";

// As in PyTorch's clip_grad_norm_.
constexpr double kClipEpsilon = 1e-6;

}  // namespace

Optimizer::Optimizer(Parameters& parameters, const Runtime& runtime,
                     const OptimizerOptions& options)
    : parameters_(parameters),
      runtime_(runtime),
      options_(options),
      shared_(at::zeros({parameters.flat().numel() + 1}, parameters.flat().options())),
      gradients_(shared_.slice(0, 0, -1)),
      loss_(shared_[-1]),
      mean_(at::zeros_like(gradients_)),
      variance_(at::zeros_like(gradients_)),
      updates_(at::zeros({}, at::device(shared_.device()))) {
  runtime.broadcast(parameters.flat(), 0);
  parameters.collect_gradients_in(gradients_);
}

void Optimizer::backward(const at::Tensor& loss_sum) {
  loss_sum.backward();
  loss_.add_(loss_sum.detach());
}

at::Tensor Optimizer::step(size_t pairs, double rate_share, StepClock& clock) {
  runtime_.all_reduce(shared_);
  clock.end(Phase::all_reduce);
  const auto count = static_cast<double>(pairs);
  const at::Tensor norm = at::dot(gradients_, gradients_).sqrt() / count;
  if (options_.clip_norm > 0) {
    gradients_.div_(((norm + kClipEpsilon) / options_.clip_norm).clamp_min(1) * count);
  } else {
    gradients_.div_(count);
  }

  const at::Tensor skip = norm.isfinite().logical_not().to(at::kFloat);
  updates_.add_(1 - skip);
  at::_fused_adam_({parameters_.flat()}, {gradients_}, {mean_}, {variance_}, {}, {updates_},
                   options_.learning_rate * rate_share, options_.beta1, options_.beta2,
                   /*weight_decay=*/0, options_.epsilon, /*amsgrad=*/false, /*maximize=*/false, {},
                   skip);

  at::Tensor loss_sum = loss_ + 0 * norm;
  shared_.zero_();
  clock.end(Phase::optimizer);
  return loss_sum;
}

NamedTensors Optimizer::state() const {
  NamedTensors state = parameters_.views(mean_, kMean);
  state.merge(parameters_.views(variance_, kVariance));
  state[kUpdates] = updates_.view({1});
  return state;
}

void Optimizer::restore(const NamedTensors& state, const std::string& origin) {
  parameters_.fill(mean_, state, origin, kMean);
  parameters_.fill(variance_, state, origin, kVariance);
  updates_.copy_(state.at(kUpdates).squeeze());
}

}  // namespace magnet
