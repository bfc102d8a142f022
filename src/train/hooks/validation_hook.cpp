
#include <array>
#include <optional>

#include "base/log.h"
#include "base/time_of_day.h"
#include "dist/activity.h"
#include "eval/judge.h"
#include "train/checkpoint.h"
#include "train/event_log.h"
#include "train/hooks/hooks.h"
#include "train/kept_model.h"
#include "train/row_log.h"

namespace magnet {
namespace {

// One validation.
struct Verdict {
  Report report;
  double figure = 0;  // by which models are compared
  double loss = 0;
};

std::map<std::string, double> scalars_of(const Metrics& metrics, double loss) {
  std::map<std::string, double> scalars = {{"loss", loss},
                                           {"f1", metrics.f1()},
                                           {"precision", metrics.precision()},
                                           {"recall", metrics.recall()},
                                           {"threshold", metrics.threshold}};
  for (size_t i = 0; i < kCloneTypeNames.size(); ++i) {
    const TypeRecall& type = metrics.by_type[i];
    if (type.pairs > 0) scalars[fmt::format("recall/{}", kCloneTypeNames[i])] = type.recall();
  }
  return scalars;
}

class ValidationHook final : public Hook {
 public:
  ValidationHook(Run& run, std::string metric)
      : run_(run), options_(run.config.validation), metric_(std::move(metric)) {}

  void before_training() override {
    if (run_.runtime.is_first()) {
      log_.emplace(run_.folder.path() / kValidationFileName, validated_step_);
      events_.emplace(run_.folder.path() / kEventsFolderName / "valid", validated_step_);
    }
    if (!has_best()) {
      discard_model(run_);
    } else if (!recover_best_model(run_)) {
      log_warning("the best model so far is lost: the next validation keeps a new one");
      best_figure_ = kNoBest;
      stale_ = 0;
    }
    // The checkpoint may be the one that was saved just before a validation.
    if (validated_step_ != run_.position.step)
      after_step({.position = run_.position, .loss_sum = {}, .gradient_norm = {}});
  }

  void after_step(const StepReport& step) override {
    // Until then the weights that only matching uses are untrained.
    if (step.position.step <= run_.config.objective->steps_before_matching().value_or(0)) return;
    const bool by_epoch = options_.every_epoch && step.position.ends_epoch;
    if (by_epoch || step.falls_on(options_.every_steps)) validate(by_epoch);
  }

  bool wants_to_stop() const override {
    return options_.patience > 0 && stale_ >= options_.patience;
  }

  void after_training() override {
    if (wants_to_stop()) log_info("stopped early: {} validations gave no better model", stale_);
    if (validated_step_ != run_.position.step || !has_best()) validate(/*ends_epoch=*/false);
  }

  std::string name() const override { return "validation"; }

  nlohmann::json state() override {
    return {{kBestFigure, best_figure_},
            {"best_loss", best_loss_},
            {"stale", stale_},
            {"step", validated_step_}};
  }

  void restore(const nlohmann::json& state) override {
    best_figure_ = state.at(kBestFigure);
    best_loss_ = state.at("best_loss");
    stale_ = state.at("stale");
    validated_step_ = state.at("step");
  }

 private:
  static constexpr double kNoBest = -1;
  static constexpr const char* kBestFigure = "best_f1";  // in checkpoints, whatever the metric

  bool has_best() const { return best_figure_ != kNoBest; }

  void validate(bool ends_epoch) {
    // Scoring can take long. This way a signal or a kill during it costs no step.
    save_checkpoint(run_);
    const Verdict verdict = interruptibly(run_.runtime.host(), [&] { return judge_model(); });
    const auto& [report, figure, loss] = verdict;
    const bool best = figure > best_figure_ || (figure == best_figure_ && loss < best_loss_);
    record(verdict, best);

    run_.unsaved = true;
    validated_step_ = run_.position.step;
    stale_ = best ? 0 : stale_ + 1;
    if (ends_epoch && run_.schedule.end_epoch(loss)) {
      log_info("the validation loss has stopped falling: the learning rate is cut");
    }
    if (!best) return;
    best_figure_ = figure;
    best_loss_ = loss;
    run_.best_models.push_back(keep_model(run_, report.metrics.threshold));
    save_checkpoint(run_);
  }

  Verdict judge_model() const {
    const TrainConfig& config = run_.config;
    const Dataset& data = run_.data.main();
    Judge judge(*run_.detector.model, run_.packer, run_.runtime, config.scoring, {}, {});
    judge.keep_quiet();
    const ScoredPairs& scored = judge.scores(options_.split);
    const Metrics metrics = measure(scored, best_threshold(scored));
    double figure = metrics.f1();
    if (metric_ == "average_precision") figure = average_precision(scored);
    if (metric_ == "map_at_r") {
      figure = measure_retrieval(judge.embeddings(options_.split), data, config.analysis.queries)
                   .map_at_r;
    }
    // Unlike machines round differently, and all must take the same decisions.
    std::array agreed = {figure, config.objective->loss_on(scored).value_or(1 - figure)};
    run_.runtime.host().broadcast(agreed.data(), sizeof agreed, 0);
    return {{options_.split, metrics, data.split(options_.split).lost_pairs}, agreed[0], agreed[1]};
  }

  void record(const Verdict& verdict, bool best) {
    const auto& [report, figure, loss] = verdict;
    const int64_t step = run_.position.step;
    log_info("step {}  {}{}{}", step, report.to_line(),
             metric_ == "f1" ? "" : fmt::format("  {} {:.4f}", metric_, figure),
             best ? "  best" : "");
    // A step is validated twice only to replace a lost model.
    if (!log_ || step == validated_step_) return;
    nlohmann::ordered_json row = {
        {"step", step}, {"time", time_of_day()}, {"seconds", run_.training_seconds},
        {"loss", loss}, {"best", best},          {"metric", metric_}};
    row.update(report.to_json());
    std::map<std::string, double> scalars = scalars_of(report.metrics, loss);
    if (metric_ != "f1") row[metric_] = scalars[metric_] = figure;
    run_.folder.confirm_claim();
    events_->append(step, scalars);
    log_->append(row);
  }

  Run& run_;
  ValidationOptions options_;
  std::string metric_;
  std::optional<RowLog> log_;
  std::optional<EventLog> events_;
  double best_figure_ = kNoBest;
  double best_loss_ = 0;
  int64_t validated_step_ = 0;
  int64_t stale_ = 0;  // validations since the best
};

}  // namespace

std::unique_ptr<Hook> make_validation_hook(Run& run, std::string metric) {
  return std::make_unique<ValidationHook>(run, std::move(metric));
}

}  // namespace magnet
