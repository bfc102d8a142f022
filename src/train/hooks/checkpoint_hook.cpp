#include "dist/activity.h"
#include "train/checkpoint.h"
#include "train/hooks/hooks.h"

namespace magnet {
namespace {

class CheckpointHook final : public Hook {
 public:
  explicit CheckpointHook(Run& run) : run_(run), options_(run.config.checkpoint) {}

  void after_step(const StepReport& report) override {
    // Ranks differ in their clocks and their signals, so they decide in one small sum.
    const bool late = options_.every_minutes > 0 && run_.runtime.is_first() &&
                      run_.since_checkpoint.seconds() >= 60 * options_.every_minutes;
    std::array<int64_t, 2> votes = {late ? 1 : 0, stop_signal() != 0 ? 1 : 0};
    run_.runtime.host().all_reduce(votes.data(), votes.size(), Element::int64);
    const auto [due, signalled] = votes;

    if (due > 0 || signalled > 0 || report.falls_on(options_.every_steps)) save_checkpoint(run_);
    if (signalled > 0) throw Stopped(agreed_stop_signal(run_.runtime.host()));
  }

  void after_training() override { save_checkpoint(run_); }

  std::string name() const override { return "checkpoint"; }

 private:
  Run& run_;
  CheckpointOptions options_;
};

}  // namespace

std::unique_ptr<Hook> make_checkpoint_hook(Run& run) {
  return std::make_unique<CheckpointHook>(run);
}

}  // namespace magnet
