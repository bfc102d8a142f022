#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "base/hash.h"
#include "base/progress.h"
#include "base/time_of_day.h"
#include "runtime/gauges.h"
#include "train/event_log.h"
#include "train/hooks/hooks.h"
#include "train/loss_tally.h"
#include "train/row_log.h"

namespace magnet {
namespace {

// As TensorBoard and other trackers take them: each a number, a flag or a text.
nlohmann::json hyperparameters_of(const TrainConfig& config) {
  nlohmann::json values = config.schema.values();
  values.erase("out");
  for (nlohmann::json& value : values) {
    if (value.is_array())
      value = value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  return values;
}

void add_load(const JobLoad& load, nlohmann::ordered_json& row) {
  row["host_memory_mb"] = load.host_memory_mb;
  if (load.gpu_memory_mb) row["gpu_memory_mb"] = *load.gpu_memory_mb;
  if (load.gpu_utilisation) row["gpu_utilisation"] = *load.gpu_utilisation;
  row["slowest_rank"] = load.slowest_rank;
  row["slowest_host"] = load.slowest_host;
  row["slowest_ratio"] = load.slowest_ratio;
}

// Every number of the row is a curve.
std::map<std::string, double> curves_of(const nlohmann::ordered_json& row) {
  std::map<std::string, double> curves;
  const nlohmann::ordered_json flat = row.flatten();
  for (const auto& [pointer, value] : flat.items()) {
    if (value.is_number() && pointer != "/step") curves[pointer.substr(1)] = value;
  }
  return curves;
}

class ProgressHook final : public Hook {
 public:
  ProgressHook(Run& run, int64_t total_steps)
      : run_(run),
        progress_("step", total_steps, run.position.step),
        losses_(run.runtime.placement().device, run.config.faults.max_skipped_steps),
        gauges_(run.runtime) {}

  void before_training() override {
    if (!run_.runtime.is_first()) return;
    metrics_.emplace(run_.folder.path() / kMetricsFileName, run_.position.step);
    events_.emplace(run_.folder.path() / kEventsFolderName / "train", run_.position.step);
    hyperparameters_ = hyperparameters_of(run_.config);
    write_hyperparameters(run_.folder.path() / kEventsFolderName, hyperparameters_);
  }

  void after_step(const StepReport& report) override {
    const Stopwatch tallying;
    losses_.add(report);
    gauges_.sample();
    ++timing_.steps;
    timing_.units += report.units;
    add_seconds(report.seconds + tallying.seconds());
    if (report.falls_on(run_.config.loop.log_every) || report.is_last) log(report);
    progress_.advance();
  }

  void after_training() override { progress_.finish(); }

  std::string name() const override { return "progress"; }

  nlohmann::json state() override {
    catch_up();
    return losses_.state();
  }

  void restore(const nlohmann::json& state) override { losses_.restore(state); }

 private:
  void add_seconds(double seconds) {
    timing_.seconds += seconds;
    run_.training_seconds += seconds;
  }

  // A GPU runs behind the host, and the time that it takes to catch up is training too.
  void catch_up() {
    const Stopwatch waiting_for_device;
    losses_.settle();
    add_seconds(waiting_for_device.seconds());
  }

  void log(const StepReport& report) {
    catch_up();
    const LossTally::Sums sums = losses_.take();
    const Timing timing = std::exchange(timing_, {});
    const PhaseSeconds phases = run_.clock.take();
    const JobLoad load = gauges_.read(phases);
    // Not a number, which JSON writes as null, if every step was skipped.
    const double loss = sums.loss / static_cast<double>(sums.units);
    const std::string unit = run_.config.objective->unit();
    const double speed = static_cast<double>(timing.units) / timing.seconds;
    const int64_t epoch = report.position.epoch + (report.position.ends_epoch ? 0 : 1);
    progress_.set_detail(
        fmt::format("epoch {}  loss {:.4f}  {:.0f} {}s/s", epoch, loss, speed, unit));
    if (!metrics_) return;

    nlohmann::ordered_json seconds;
    for (size_t phase = 0; phase < phases.size(); ++phase) {
      seconds[kPhaseNames[phase]] = phases[phase] / static_cast<double>(timing.steps);
    }
    const double data_wait_share =
        phases[static_cast<size_t>(Phase::data)] / std::reduce(phases.begin(), phases.end());
    nlohmann::ordered_json row = {
        {"step", report.position.step},
        {"time", time_of_day()},
        {"epoch", epoch},
        {"loss", loss},
        {"gradient_norm", sums.gradient_norm / static_cast<double>(sums.gradients)},
        {"learning_rate", report.learning_rate},
        {unit + "s", sums.units},
        {unit + "_digest", to_hex(sums.digest)},
        {"skipped_steps", sums.skipped_steps},
        {unit + "s_per_second", speed},
        {"data_wait_share", data_wait_share},
        {"seconds", seconds}};
    add_load(load, row);
    run_.folder.confirm_claim();
    events_->append(report.position.step, curves_of(row));
    if (!hyperparameters_.is_null()) row["hyperparameters"] = std::exchange(hyperparameters_, {});
    metrics_->append(row);
  }

  // Since the last row or the last restart.
  struct Timing {
    int64_t steps = 0;
    uint64_t units = 0;
    double seconds = 0;
  };

  Run& run_;
  Progress progress_;
  std::optional<RowLog> metrics_;
  std::optional<EventLog> events_;
  nlohmann::json hyperparameters_;  // until a row has taken them
  LossTally losses_;
  Gauges gauges_;
  Timing timing_;
};

}  // namespace

std::unique_ptr<Hook> make_progress_hook(Run& run, int64_t total_steps) {
  return std::make_unique<ProgressHook>(run, total_steps);
}

}  // namespace magnet
