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
      unread_losses_(at::zeros({kMostUnreadSteps}, at::device(device).dtype(at::kDouble))) {}

void LossTally::add(const StepReport& report) {
  unread_losses_.narrow(0, std::ssize(unread_), 1).copy_(report.loss_sum, /*non_blocking=*/true);
  unread_.push_back({report.position.step, report.units, report.digest});
  if (std::ssize(unread_) == kMostUnreadSteps) settle();
}

void LossTally::settle() {
  if (unread_.empty()) return;
  const at::Tensor losses = unread_losses_.cpu();
  const auto* next = losses.const_data_ptr<double>();
  std::vector<int64_t> skipped;
  for (const auto& [step, units, digest] : std::exchange(unread_, {})) {
    if (const double loss = *next++; std::isfinite(loss)) {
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
          {"skipped_in_a_row", skipped_in_a_row_}};
}

void LossTally::restore(const nlohmann::json& state) {
  sums_ = {state.at("loss_sum"), state.at("pairs"), state.at("pair_digest"),
           state.value("skipped_steps", int64_t{0})};
  skipped_in_a_row_ = state.value("skipped_in_a_row", int64_t{0});
}

}  // namespace magnet
