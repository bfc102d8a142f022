#include "train/step/optimizer.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/batch.h"
#include "runtime/zero_pages.h"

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
      loss_(sums_[-1]),
      mean_(at::zeros_like(gradients_)),
      variance_(at::zeros_like(gradients_)),
      updates_(at::zeros({}, at::device(sums_.device()))) {
  TORCH_CHECK(static_cast<uint64_t>(runtime.size()) <= kLargestCount, "too many ranks");
  runtime.broadcast(parameters.flat(), 0);
  options.apply_to(parameters);
  parameters.collect_gradients_in(gradients_);

  int64_t first_dense = 0;
  bool follows_frozen = true;
  for (const Parameters::Entry& entry : parameters.entries()) {
    const auto [sparse_rows, decays, frozen] = entry.tags;
    const int64_t last = entry.offset + entry.weight.numel();
    if (sparse_rows) {
      first_dense = last;
      touched_.resize(entry.weight.size(0) / kCountsInAWord + 1);
      if (!frozen) tables_.push_back(entry.part_of(sums_));
    }
    const bool may_join = !std::exchange(follows_frozen, frozen);
    if (frozen) continue;
    const Stretch own{entry.offset, last, options.rate_factor(entry.name),
                      decays ? options.weight_decay : 0};
    if (may_join && stretches_.back().rate_factor == own.rate_factor &&
        stretches_.back().weight_decay == own.weight_decay) {
      stretches_.back().last = last;
    } else {
      stretches_.push_back(own);
    }
  }
  // With the gaps, so that no value is left to a kernel's scalar tail, which rounds otherwise.
  for (Stretch& stretch : stretches_) stretch.last = Parameters::aligned(stretch.last);
  rest_ = sums_.slice(0, first_dense);
  release_zero_pages(tables_);
}

void Optimizer::discard_gradients() {
  sums_.zero_();
}

void Optimizer::touch(std::span<const int32_t> table_rows) {
  if (tables_.empty()) return;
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

at::Tensor Optimizer::step(const LossSum& loss, double rate_share, StepClock& clock) {
  if (loss.sum.defined()) loss_.copy_(loss.sum);
  const at::Tensor rows = rows_touched_on_any_rank();
  clock.end(Phase::waiting);
  std::vector<at::Tensor> parts;
  parts.reserve(tables_.size() + 1);
  for (const at::Tensor& table : tables_) parts.push_back(table.index_select(0, rows).flatten());
  parts.push_back(rest_);
  const at::Tensor shared = at::cat(std::exchange(parts, {}));
  runtime_.all_reduce(shared);
  clock.end(Phase::all_reduce);

  const at::Tensor gradient = shared.slice(0, 0, -1);
  const auto count = static_cast<double>(loss.count);
  norm_ = at::dot(gradient, gradient).sqrt() / count;
  if (options_.clip_norm > 0) {
    gradient.div_(((norm_ + kClipEpsilon) / options_.clip_norm).clamp_min(1) * count);
  } else {
    gradient.div_(count);
  }
  int64_t first = 0;
  for (const at::Tensor& table : tables_) {
    const int64_t size = rows.numel() * table.size(1);
    table.index_copy_(0, rows, shared.narrow(0, first, size).view({rows.numel(), table.size(1)}));
    first += size;
  }
  rest_.copy_(shared.slice(0, first));

  update(rate_share, /*skip=*/norm_.isfinite().logical_not().to(at::kFloat));

  at::Tensor loss_sum = loss_ + 0 * norm_;
  for (const at::Tensor& table : tables_) table.index_fill_(0, rows, 0);
  release_zero_pages(tables_);
  rest_.zero_();
  clock.end(Phase::optimizer);
  return loss_sum;
}

// Every row of a table moves, touched or not, as in dense Adam.
void Optimizer::update(double rate_share, const at::Tensor& skip) {
  updates_.add_(1 - skip);
  for (const Stretch& stretch : stretches_) {
    const auto part = [&](const at::Tensor& all) {
      return all.slice(0, stretch.first, stretch.last);
    };
    at::_fused_adamw_({part(parameters_.flat())}, {part(gradients_)}, {part(mean_)},
                      {part(variance_)}, {}, {updates_},
                      options_.learning_rate * rate_share * stretch.rate_factor, options_.beta1,
                      options_.beta2, stretch.weight_decay, options_.epsilon, /*amsgrad=*/false,
                      /*maximize=*/false, {}, skip);
  }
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
