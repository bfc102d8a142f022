#include <ATen/ATen.h>

#include <optional>

#include "base/log.h"
#include "dist/activity.h"
#include "eval/report.h"
#include "eval/scoring.h"
#include "train/checkpoint.h"
#include "train/event_log.h"
#include "train/hooks/hooks.h"
#include "train/kept_model.h"
#include "train/row_log.h"

namespace magnet {
namespace {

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
  explicit ValidationHook(Run& run) : run_(run), options_(run.config.validation) {}

  void before_training() override {
    if (run_.runtime.is_first()) {
      log_.emplace(run_.folder.path() / kValidationFileName, validated_step_);
      events_.emplace(run_.folder.path() / kEventsFolderName / "valid", validated_step_);
    }
    if (!has_best()) {
      discard_model(run_);
    } else if (!recover_best_model(run_)) {
      log_warning("the best model so far is lost: the next validation keeps a new one");
      best_f1_ = kNoBest;
      stale_ = 0;
    }
    // The checkpoint may be the one that was saved just before a validation.
    if (validated_step_ != run_.position.step)
      after_step({.position = run_.position, .loss_sum = {}});
  }

  void after_step(const StepReport& step) override {
    // Until then the weights that only matching uses are untrained.
    if (step.position.step <= run_.config.loss.embedding_steps) return;
    const bool by_epoch = options_.every_epoch && step.ends_epoch();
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
    return {{"best_f1", best_f1_},
            {"best_loss", best_loss_},
            {"stale", stale_},
            {"step", validated_step_}};
  }

  void restore(const nlohmann::json& state) override {
    best_f1_ = state.at("best_f1");
    best_loss_ = state.at("best_loss");
    stale_ = state.at("stale");
    validated_step_ = state.at("step");
  }

 private:
  static constexpr double kNoBest = -1;

  bool has_best() const { return best_f1_ != kNoBest; }

  void validate(bool ends_epoch) {
    // Scoring can take long. This way a signal or a kill during it costs no step.
    save_checkpoint(run_);
    const ScoredPairs scored = interruptibly(run_.runtime.host(), [&] {
      return score_split(*run_.detector.model, run_.packer, options_.split, run_.runtime,
                         run_.config.scoring);
    });
    const Report report{options_.split, measure(scored, best_threshold(scored)),
                        run_.packer.data().split(options_.split).lost_pairs};
    const double loss = mean_loss(scored);
    const double f1 = report.metrics.f1();
    const bool best = f1 > best_f1_ || (f1 == best_f1_ && loss < best_loss_);
    record(report, loss, best);

    run_.unsaved = true;
    validated_step_ = run_.position.step;
    stale_ = best ? 0 : stale_ + 1;
    if (ends_epoch && run_.schedule.end_epoch(loss)) {
      log_info("the validation loss has stopped falling: the learning rate is cut");
    }
    if (!best) return;
    best_f1_ = f1;
    best_loss_ = loss;
    run_.best_models.push_back(keep_model(run_, report.metrics.threshold));
    save_checkpoint(run_);
  }

  void record(const Report& report, double loss, bool best) {
    const int64_t step = run_.position.step;
    log_info("step {}  {}{}", step, report.to_line(), best ? "  best" : "");
    // A step is validated twice only to replace a lost model.
    if (!log_ || step == validated_step_) return;
    nlohmann::ordered_json row = {
        {"step", step}, {"seconds", run_.training_seconds}, {"loss", loss}, {"best", best}};
    row.update(report.to_json());
    run_.folder.confirm_claim();
    events_->append(step, scalars_of(report.metrics, loss));
    log_->append(row);
  }

  double mean_loss(const ScoredPairs& scored) const {
    const at::Tensor labels = upload_labels(scored.pairs, {at::kCPU, at::kDouble});
    auto loss =
        run_.config.loss.sum(at::tensor(scored.scores).to(at::kDouble), labels).item<double>();
    // Unlike machines round differently, and all must take the same decisions.
    run_.runtime.host().broadcast(&loss, sizeof loss, 0);
    return loss / static_cast<double>(scored.pairs.size());
  }

  Run& run_;
  ValidationOptions options_;
  std::optional<RowLog> log_;
  std::optional<EventLog> events_;
  double best_f1_ = kNoBest;
  double best_loss_ = 0;
  int64_t validated_step_ = 0;
  int64_t stale_ = 0;  // validations since the best
};

}  // namespace

std::unique_ptr<Hook> make_validation_hook(Run& run) {
  return std::make_unique<ValidationHook>(run);
}

}  // namespace magnet
