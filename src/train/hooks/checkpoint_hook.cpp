#include "train/checkpoint.h"
#include "train/hooks/hooks.h"

namespace magnet {
namespace {

class CheckpointHook final : public Hook {
 public:
  explicit CheckpointHook(Run& run) : run_(run), saved_step_(run.position.step) {}

  void after_step(const StepReport& report) override {
    if (run_.checkpoint_due || report.falls_on(run_.config.checkpoint.every_steps)) save();
  }

  void after_training() override {
    if (run_.checkpoint_due || run_.position.step != saved_step_) save();
  }

  std::string name() const override { return "checkpoint"; }

 private:
  void save() {
    save_checkpoint(run_);
    saved_step_ = run_.position.step;
    run_.checkpoint_due = false;
  }

  Run& run_;
  int64_t saved_step_;
};

}  // namespace

std::unique_ptr<Hook> make_checkpoint_hook(Run& run) {
  return std::make_unique<CheckpointHook>(run);
}

}  // namespace magnet
