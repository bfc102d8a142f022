#include <nanobind/stl/function.h>
#include <nanobind/stl/tuple.h>

#include <functional>

#include "base/log.h"
#include "binding/call.h"
#include "train/hook.h"
#include "train/inheritance.h"
#include "train/train.h"

namespace magnet::binding {
namespace {

// Returns whether training is to end as if its budget were spent.
using BetweenSteps = std::function<bool()>;

// The watchdog ends a process that stalls, so that no other rank waits for it. Here there is no
// other, the process is the user's, and a callback may take any time.
constexpr const char* kNoTimeout = "1e9";

class PythonHook final : public Hook {
 public:
  explicit PythonHook(const BetweenSteps& call) : call_(call) {}

  void before_training() override { stopped_ = call_(); }
  void after_step(const StepReport& /*report*/) override { stopped_ = call_(); }
  bool wants_to_stop() const override { return stopped_; }
  std::string name() const override { return "python"; }

 private:
  const BetweenSteps& call_;
  bool stopped_ = false;
};

// Returns what `magnet train --json` prints.
nb::str train_here(const StopFlag& stop, const std::filesystem::path& config,
                   const std::vector<std::tuple<std::string, nb::bytes>>& overrides,
                   const BetweenSteps& between_steps) {
  Settings settings = read_yaml_settings(config);
  settings.push_back({"train.timeout_seconds", kNoTimeout, "Python"});
  for (const auto& [key, value] : overrides) settings.push_back({key, from_bytes(value), "Python"});
  std::vector<Report> reports;
  {
    const LongCall call(stop);
    const InheritedSettings inherited = inherit_model(std::move(settings));
    if (!inherited.overruled.empty()) log_warning("{}", inherited.overruled);
    World world;
    reports = train(TrainConfig(inherited.settings), world,
                    {[&](Run& /*run*/) { return std::make_unique<PythonHook>(between_steps); }});
  }
  return to_text(reports_to_json(reports).dump());
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("train", &train_here);
}

}  // namespace magnet::binding
