#include "train/loss_tally.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

#include "base/log.h"

namespace magnet {
namespace {

// Also bounds how long a diverged run goes on.
constexpr int64_t kMostUnreadSteps = 256;

}  // namespace

LossTally::LossTally(c10::Device device, int64_t max_skipped_steps)
    : max_skipped_steps_(max_skipped_steps),
      unread_figures_(at::zeros({kMostUnreadSteps, 2}, at::device(device).dtype(at::kDouble))) {}

void LossTally::add(const StepReport& report) {
  const at::Tensor figures = unread_figures_[std::ssize(unread_)];
  figures[0].copy_(report.loss_sum, /*non_blocking=*/true);
  figures[1].copy_(report.gradient_norm, /*non_blocking=*/true);
  unread_.push_back({report.position.step, report.units, report.digest});
  if (std::ssize(unread_) == kMostUnreadSteps) settle();
}

void LossTally::settle() {
  if (unread_.empty()) return;
  const at::Tensor figures = unread_figures_.cpu();
  const auto* next = figures.const_data_ptr<double>();
  std::vector<int64_t> skipped;
  for (const auto& [step, units, digest] : std::exchange(unread_, {})) {
    const double loss = *next++;
    const double gradient_norm = *next++;
    if (std::isfinite(loss)) {
      sums_.gradient_norm += gradient_norm;
      ++sums_.gradients;
      sums_.loss += loss;
      sums_.units += units;
      sums_.digest += digest;
      skipped_in_a_row_ = 0;
      continue;
    }
    skipped.push_back(step);
    if (++skipped_in_a_row_ <= max_skipped_steps_) continue;
    throw std::runtime_error(fmt::format(
        "the loss or its gradient stopped being finite at step {}, and stayed so for more than {} "
        "steps (train.max_skipped_steps); try a lower optimizer.learning_rate, or "
        "optimizer.clip_norm=1",
        step - skipped_in_a_row_ + 1, max_skipped_steps_));
  }
  if (skipped.empty()) return;
  sums_.skipped_steps += std::ssize(skipped);
  log_warning("skipped step {}: the loss or its gradient was not finite", fmt::join(skipped, ", "));
}

LossTally::Sums LossTally::take() {
  return std::exchange(sums_, {});
}

nlohmann::json LossTally::state() const {
  return {{"loss_sum", sums_.loss},
          {"pairs", sums_.units},
          {"pair_digest", sums_.digest},
          {"skipped_steps", sums_.skipped_steps},
          {"gradient_norm", sums_.gradient_norm},
          {"gradients", sums_.gradients},
          {"skipped_in_a_row", skipped_in_a_row_}};
}

void LossTally::restore(const nlohmann::json& state) {
  sums_ = {state.at("loss_sum"),
           state.at("pairs"),
           state.at("pair_digest"),
           state.value("skipped_steps", int64_t{0}),
           state.value("gradient_norm", 0.0),
           state.value("gradients", int64_t{0})};
  skipped_in_a_row_ = state.value("skipped_in_a_row", int64_t{0});
}

}  // namespace magnet
