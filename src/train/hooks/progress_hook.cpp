#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "base/hash.h"
#include "base/progress.h"
#include "train/hooks/hooks.h"
#include "train/row_log.h"

namespace magnet {
namespace {

class ProgressHook final : public Hook {
 public:
  ProgressHook(const Run& run, int64_t total_steps)
      : run_(run),
        progress_("step", total_steps, run.position.step),
        loss_sum_(at::zeros({}, at::device(run.runtime.placement().device).dtype(at::kDouble))) {
    if (run.runtime.is_first()) metrics_.emplace(run.folder / kMetricsFileName, run.position.step);
  }

  void after_step(const StepReport& report) override {
    const Stopwatch waiting_for_device;
    loss_sum_.add_(report.loss_sum);
    loss_pairs_ += report.pairs;
    pair_digest_ += report.pair_digest;
    timing_.pairs += report.pairs;
    timing_.seconds += report.seconds;
    timing_.seconds_waiting_for_data += report.seconds_waiting_for_data;
    const bool logs = report.falls_on(run_.config.loop.log_every) || report.is_last;
    // A GPU runs behind the host. It catches up here before any hook that would wait for it, so
    // that its time counts as training.
    if (logs || report.ends_epoch() || report.falls_on(run_.config.validation.every_steps) ||
        report.falls_on(run_.config.checkpoint.every_steps)) {
      const double loss_sum = finite_loss_sum();
      timing_.seconds += waiting_for_device.seconds();
      if (logs) log(report, loss_sum / static_cast<double>(loss_pairs_));
    }
    progress_.advance();
  }

  void after_training() override { progress_.finish(); }

  std::string name() const override { return "progress"; }

  nlohmann::json state() const override {
    return {{"loss_sum", finite_loss_sum()}, {"pairs", loss_pairs_}, {"pair_digest", pair_digest_}};
  }

  void restore(const nlohmann::json& state) override {
    loss_sum_.fill_(state.at("loss_sum").get<double>());
    loss_pairs_ = state.at("pairs");
    pair_digest_ = state.at("pair_digest");
  }

 private:
  double finite_loss_sum() const {
    const auto sum = loss_sum_.item<double>();
    if (std::isfinite(sum)) return sum;
    throw std::runtime_error(
        fmt::format("the loss or its gradient stopped being finite by step {}; try a lower "
                    "optimizer.learning_rate, or optimizer.clip_norm=1",
                    run_.position.step));
  }

  void log(const StepReport& report, double loss) {
    const double pairs_per_second = static_cast<double>(timing_.pairs) / timing_.seconds;
    const int64_t epoch = report.position.epoch + (report.ends_epoch() ? 0 : 1);
    progress_.set_detail(
        fmt::format("epoch {}  loss {:.4f}  {:.0f} pairs/s", epoch, loss, pairs_per_second));
    if (metrics_) {
      metrics_->append({{"step", report.position.step},
                        {"epoch", epoch},
                        {"loss", loss},
                        {"learning_rate", report.learning_rate},
                        {"pairs", loss_pairs_},
                        {"pair_digest", to_hex(pair_digest_)},
                        {"pairs_per_second", pairs_per_second},
                        {"data_wait_share", timing_.seconds_waiting_for_data / timing_.seconds}});
    }
    loss_sum_.zero_();
    loss_pairs_ = 0;
    pair_digest_ = 0;
    timing_ = {};
  }

  struct Timing {
    uint64_t pairs = 0;
    double seconds = 0;
    double seconds_waiting_for_data = 0;
  };

  const Run& run_;
  Progress progress_;
  std::optional<RowLog> metrics_;
  // Since the last row. Only the timing starts afresh after a restart.
  at::Tensor loss_sum_;
  uint64_t loss_pairs_ = 0;
  uint64_t pair_digest_ = 0;
  Timing timing_;
};

}  // namespace

std::unique_ptr<Hook> make_progress_hook(const Run& run, int64_t total_steps) {
  return std::make_unique<ProgressHook>(run, total_steps);
}

}  // namespace magnet
