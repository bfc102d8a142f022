#include "train/step/optimizer.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/batch.h"

namespace magnet {
namespace {

constexpr const char* kMean = "adam.mean/";
constexpr const char* kVariance = "adam.variance/";
constexpr const char* kUpdates = "adam.updates";

// Counts share a word, and do not carry over into each other as the ranks add up theirs.
constexpr int kCountBits = 16;
constexpr int kCountsInAWord = 64 / kCountBits;
constexpr uint64_t kLargestCount = (1 << kCountBits) - 1;

// As in PyTorch's clip_grad_norm_.
constexpr double kClipEpsilon = 1e-6;

}  // namespace

Optimizer::Optimizer(Parameters& parameters, const Runtime& runtime,
                     const OptimizerOptions& options)
    : parameters_(parameters),
      runtime_(runtime),
      options_(options),
      sums_(at::zeros({parameters.flat().numel() + 1}, parameters.flat().options())),
      gradients_(sums_.slice(0, 0, -1)),
      table_(parameters.table_of(sums_)),
      rest_(sums_.slice(0, table_.numel())),
      loss_(sums_[-1]),
      touched_(table_.size(0) / kCountsInAWord + 1),
      mean_(at::zeros_like(gradients_)),
      variance_(at::zeros_like(gradients_)),
      updates_(at::zeros({}, at::device(sums_.device()))) {
  TORCH_CHECK(static_cast<uint64_t>(runtime.size()) <= kLargestCount, "too many ranks");
  runtime.broadcast(parameters.flat(), 0);
  parameters.collect_gradients_in(gradients_);
}

void Optimizer::backward(const at::Tensor& loss_sum) {
  loss_sum.backward();
  loss_.add_(loss_sum.detach());
}

void Optimizer::discard_gradients() {
  sums_.zero_();
}

void Optimizer::touch(std::span<const int32_t> table_rows) {
  for (const int32_t row : table_rows) {
    touched_[row / kCountsInAWord] |= uint64_t{1} << (row % kCountsInAWord * kCountBits);
  }
}

// The hosts agree on this among themselves, so none has to wait for its device.
at::Tensor Optimizer::rows_touched_on_any_rank() {
  runtime_.host().all_reduce(touched_.data(), touched_.size(), Element::int64);
  std::vector<int32_t> rows;
  for (size_t word = 0; word < touched_.size(); ++word) {
    auto row = static_cast<int32_t>(word * kCountsInAWord);
    for (uint64_t counts = std::exchange(touched_[word], 0); counts != 0;
         counts >>= kCountBits, ++row) {
      if ((counts & kLargestCount) != 0) rows.push_back(row);
    }
  }
  return upload_indices(rows, sums_.device());
}

at::Tensor Optimizer::step(size_t pairs, double rate_share, StepClock& clock) {
  const at::Tensor rows = rows_touched_on_any_rank();
  clock.end(Phase::waiting);
  const at::Tensor shared = at::cat({table_.index_select(0, rows).flatten(), rest_});
  runtime_.all_reduce(shared);
  clock.end(Phase::all_reduce);

  const at::Tensor gradient = shared.slice(0, 0, -1);
  const auto count = static_cast<double>(pairs);
  const at::Tensor norm = at::dot(gradient, gradient).sqrt() / count;
  if (options_.clip_norm > 0) {
    gradient.div_(((norm + kClipEpsilon) / options_.clip_norm).clamp_min(1) * count);
  } else {
    gradient.div_(count);
  }
  const int64_t table_part = shared.numel() - rest_.numel();
  table_.index_copy_(0, rows, shared.slice(0, 0, table_part).view({rows.numel(), table_.size(1)}));
  rest_.copy_(shared.slice(0, table_part));

  // Every row moves, touched or not, as in dense Adam.
  const at::Tensor skip = norm.isfinite().logical_not().to(at::kFloat);
  updates_.add_(1 - skip);
  at::_fused_adam_({parameters_.flat()}, {gradients_}, {mean_}, {variance_}, {}, {updates_},
                   options_.learning_rate * rate_share, options_.beta1, options_.beta2,
                   /*weight_decay=*/0, options_.epsilon, /*amsgrad=*/false, /*maximize=*/false, {},
                   skip);

  at::Tensor loss_sum = loss_ + 0 * norm;
  table_.index_fill_(0, rows, 0);
  rest_.zero_();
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
