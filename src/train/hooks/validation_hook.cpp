#include <ATen/ATen.h>

#include <optional>

#include "base/log.h"
#include "eval/report.h"
#include "eval/scoring.h"
#include "train/hooks/hooks.h"
#include "train/row_log.h"

namespace magnet {
namespace {

void keep_model(const Run& run, double threshold) {
  if (!run.runtime.is_first()) return;
  save_model(run.folder / kModelFileName, run.detector,
             {threshold, precision_name(run.runtime.placement().activations), run.position.step});
}

class ValidationHook final : public Hook {
 public:
  explicit ValidationHook(Run& run) : run_(run), options_(run.config.validation) {
    if (run.runtime.is_first()) log_.emplace(run.folder / kValidationFileName, run.position.step);
  }

  void after_step(const StepReport& step) override {
    if (!step.ends_epoch() && !step.falls_on(options_.every_steps)) return;
    const double loss = validate();
    if (step.ends_epoch() && run_.schedule.end_epoch(loss)) {
      log_info("the validation loss has stopped falling: the learning rate is cut");
    }
  }

  bool wants_to_stop() const override {
    return options_.patience > 0 && stale_ >= options_.patience;
  }

  void after_training() override {
    if (wants_to_stop()) log_info("stopped early: {} validations gave no better model", stale_);
    if (validated_step_ == run_.position.step) return;
    validate();
    run_.checkpoint_due = true;
  }

  std::string name() const override { return "validation"; }

  nlohmann::json state() const override {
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
  // Returns the loss.
  double validate() {
    const ScoredPairs scored = score_split(*run_.detector.model, run_.packer, options_.split,
                                           run_.runtime, run_.config.scoring);
    const Report report{options_.split, measure(scored, best_threshold(scored)),
                        run_.packer.data().split(options_.split).lost_pairs};
    const double loss = mean_loss(scored);
    const double f1 = report.metrics.f1();
    validated_step_ = run_.position.step;

    const bool best = f1 > best_f1_ || (f1 == best_f1_ && loss < best_loss_);
    stale_ = best ? 0 : stale_ + 1;
    if (best) {
      best_f1_ = f1;
      best_loss_ = loss;
      keep_model(run_, report.metrics.threshold);
      run_.checkpoint_due = true;
    }
    log_info("step {}  {}{}", validated_step_, report.to_line(), best ? "  best" : "");
    if (log_) {
      nlohmann::ordered_json row = {{"step", validated_step_}, {"loss", loss}, {"best", best}};
      row.update(report.to_json());
      log_->append(row);
    }
    return loss;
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
  double best_f1_ = -1;
  double best_loss_ = 0;
  int64_t validated_step_ = 0;
  int64_t stale_ = 0;  // validations since the best
};

class LastModelHook final : public Hook {
 public:
  explicit LastModelHook(const Run& run) : run_(run) {}

  void after_step(const StepReport& step) override {
    if (step.falls_on(run_.config.checkpoint.every_steps)) after_training();
  }

  void after_training() override { keep_model(run_, run_.config.loss.neutral_score()); }

  std::string name() const override { return "last_model"; }

 private:
  const Run& run_;
};

}  // namespace

std::unique_ptr<Hook> make_validation_hook(Run& run) {
  return std::make_unique<ValidationHook>(run);
}

std::unique_ptr<Hook> make_last_model_hook(const Run& run) {
  return std::make_unique<LastModelHook>(run);
}

}  // namespace magnet
