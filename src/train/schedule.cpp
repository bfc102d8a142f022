#include "train/schedule.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace magnet {

void ScheduleOptions::declare(Schema& schema) {
  schema.integer("schedule.warmup_steps", warmup_steps, 0);
  schema.integer("schedule.decay_steps", decay_steps, 0);
  schema.real("schedule.final_share", final_share, kShare);
  schema.real("schedule.epoch_factor", epoch_factor, {.high = 1, .open_low = true});
  schema.integer("schedule.plateau_patience", plateau_patience, 0);
  schema.real("schedule.plateau_factor", plateau_factor, {.high = 1, .open_low = true});
}

double Schedule::share(int64_t step, int64_t epoch) const {
  const auto progress = [&](int64_t steps) {
    return steps == 0 ? 1 : std::min(1.0, static_cast<double>(step) / static_cast<double>(steps));
  };
  double decay = 1;
  if (options_.decay_steps > 0) {
    const double cosine = (1 + std::cos(std::numbers::pi * progress(options_.decay_steps))) / 2;
    decay = std::lerp(options_.final_share, 1.0, cosine);
  }
  return progress(options_.warmup_steps) * decay * plateau_share_ *
         std::pow(options_.epoch_factor, epoch);
}

bool Schedule::end_epoch(double validation_loss) {
  constexpr double kLeastRelativeGain = 1e-4;
  if (!best_loss_ || validation_loss < *best_loss_ * (1 - kLeastRelativeGain)) {
    best_loss_ = validation_loss;
    stale_epochs_ = 0;
    return false;
  }
  if (++stale_epochs_ <= options_.plateau_patience) return false;
  stale_epochs_ = 0;
  plateau_share_ *= options_.plateau_factor;
  return options_.plateau_factor < 1;
}

nlohmann::json Schedule::state() const {
  nlohmann::json state = {{"plateau_share", plateau_share_}, {"stale_epochs", stale_epochs_}};
  if (best_loss_) state["best_loss"] = *best_loss_;
  return state;
}

void Schedule::restore(const nlohmann::json& state) {
  plateau_share_ = state.at("plateau_share");
  stale_epochs_ = state.at("stale_epochs");
  if (state.contains("best_loss")) best_loss_ = state["best_loss"].get<double>();
}

}  // namespace magnet
