#include "api/magnet/magnet.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "dist/activity.h"
#include "eval/scoring.h"
#include "scan/compare.h"
#include "train/inheritance.h"
#include "train/run.h"
#include "train/train.h"

namespace magnet::api {
namespace {

class UsersHook final : public Hook, Training {
 public:
  UsersHook(const Run& run, EvaluationHook hook) : run_(run), hook_(std::move(hook)) {}

  void after_step(const StepReport& report) override {
    if (!report.falls_on(hook_.every_steps)) return;
    const LongWork evaluating;
    hook_.run(*this);
  }

  bool wants_to_stop() const override { return stopped_; }
  std::string name() const override { return "user"; }

 private:
  int64_t step() const override { return run_.position.step; }
  void stop() override { stopped_ = true; }

  std::vector<ScoredPair> score(const std::string& split) const override {
    const Dataset& data = run_.packer.data();
    const auto [pairs, scores] =
        score_split(*run_.detector.model, run_.packer, split, run_.runtime, run_.config.scoring);
    std::vector<ScoredPair> scored;
    scored.reserve(pairs.size());
    for (const auto& [a, b, clone, type] : pairs) {
      scored.push_back({data.fragment_id(a), data.fragment_id(b), clone,
                        std::string(clone ? name_of(type) : ""), scores[scored.size()]});
    }
    return scored;
  }

  const Run& run_;
  EvaluationHook hook_;
  bool stopped_ = false;
};

}  // namespace

std::string version() {
  return MAGNET_VERSION;
}

struct Job::State {
  World world;
};

Job::Job() : state_(std::make_unique<State>()) {}

Job::~Job() = default;

int Job::rank() const {
  return state_->world.communicator().rank();
}

int Job::size() const {
  return state_->world.communicator().size();
}

void Job::finish() {
  state_->world.finish();
}

void train(Job& job, const std::filesystem::path& config, const std::vector<std::string>& settings,
           const std::vector<EvaluationHook>& hooks) {
  std::vector<HookMaker> makers;
  for (const EvaluationHook& hook : hooks) {
    if (hook.every_steps < 1 || !hook.run) {
      throw InputError("a hook needs a function, and every_steps of 1 or more");
    }
    makers.emplace_back([&hook](Run& run) { return std::make_unique<UsersHook>(run, hook); });
  }
  Settings all = read_yaml_settings(config);
  std::ranges::move(parse_overrides(settings), std::back_inserter(all));
  const InheritedSettings inherited = inherit_model(std::move(all));
  if (!inherited.overruled.empty()) log_warning("{}", inherited.overruled);
  magnet::train(TrainConfig(inherited.settings), job.state().world, makers);
}

struct Detector::State {
  State(World& world, const std::filesystem::path& path) : model(ModelFile(path), world, {}) {}

  LoadedModel model;
  Compiler compiler{CompilerOptions()};
};

Detector::Detector(Job& job, const std::filesystem::path& model)
    : state_(std::make_unique<State>(job.state().world, model)) {}

Detector::~Detector() = default;

double Detector::threshold() const {
  return state_->model.threshold;
}

Comparison Detector::compare(const std::string& a, const std::string& b,
                             const std::string& language) const {
  const auto named = std::ranges::find(kLanguageNames, language);
  if (named == kLanguageNames.end())
    throw InputError("{:?} is not java, c, cpp or python", language);
  const auto chosen = static_cast<Language>(named - kLanguageNames.begin());
  scan::Comparison found = scan::compare(
      state_->model, {{{"the first code", a, chosen}, {"the second code", b, chosen}}},
      state_->compiler, /*with_attention=*/false);
  return {found.score, found.clone, std::string(name_of(found.type)), std::move(found.warnings)};
}

}  // namespace magnet::api
