#include "train/hooks/hooks.h"
#include "train/kept_model.h"

namespace magnet {
namespace {

class LastModelHook final : public Hook {
 public:
  explicit LastModelHook(const Run& run) : run_(run) {}

  // The file may be from steps that are to be taken again.
  void before_training() override {
    if (run_.position.step > 0) keep();
  }

  void after_step(const StepReport& step) override {
    if (step.falls_on(run_.config.checkpoint.every_steps)) keep();
  }

  void after_training() override { keep(); }

  std::string name() const override { return "last_model"; }

 private:
  void keep() const { keep_model(run_, run_.config.objective->neutral_score()); }

  const Run& run_;
};

}  // namespace

std::unique_ptr<Hook> make_last_model_hook(const Run& run) {
  return std::make_unique<LastModelHook>(run);
}

}  // namespace magnet
