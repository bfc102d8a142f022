#include "api/magnet/magnet.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "api/batches.h"
#include "api/default_model.h"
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

Language language_named(const std::string& language) {
  const auto named = std::ranges::find(kLanguageNames, language);
  if (named == kLanguageNames.end())
    throw InputError("{:?} is not java, c, cpp or python", language);
  return static_cast<Language>(named - kLanguageNames.begin());
}

RuntimeOptions runtime_options(const DeviceOptions& options) {
  const auto require = [](const char* what, const std::string& word, const Schema::Words& words) {
    if (std::ranges::count(words, word) > 0) return;
    throw InputError("{:?} is not a {}: choose one of {}", word, what, fmt::join(words, ", "));
  };
  require("device", options.device, kDevices);
  require("precision", options.precision, kPrecisions);
  if (options.threads < 0 || options.threads > kMostThreads)
    throw InputError("threads must lie between 0 and {}", kMostThreads);
  return {.device = options.device, .precision = options.precision, .threads = options.threads};
}

BatchRequest batch_request(const BatchOptions& options) {
  return {.skip_unreadable = options.skip_unreadable, .progress = options.progress};
}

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
           const std::vector<EvaluationHook>& hooks) try {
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
} catch (const InputError& fault) {
  throw BadInput(fault.what());
}

struct Detector::State {
  State(World& world, const std::filesystem::path& path, const RuntimeOptions& options)
      : model(ModelFile(model_or_default(path)), world, options) {}

  LoadedModel model;
  Compiler compiler{CompilerOptions()};
};

Detector::Detector(Job& job, const std::filesystem::path& model)
    : Detector(job, model, DeviceOptions()) {}

Detector::Detector(Job& job, const std::filesystem::path& model, const DeviceOptions& options) try
    : state_(std::make_unique<State>(job.state().world, model, runtime_options(options))) {
} catch (const InputError& fault) {
  throw BadInput(fault.what());
}

Detector::~Detector() = default;

double Detector::threshold() const {
  return state_->model.threshold;
}

size_t Detector::embedding_width() const {
  return state_->model.detector.model->embedding_width();
}

std::string Detector::device() const {
  return state_->model.runtime.placement().device.str();
}

Matrix Detector::embed(const std::vector<std::string>& sources, const BatchOptions& options) const
    try {
  const Language language = language_named(options.language);
  std::vector<scan::Snippet> snippets;
  snippets.reserve(sources.size());
  for (const std::string& code : sources)
    snippets.push_back({fmt::format("source {}", snippets.size()), code, language});
  return {sources.size(), embedding_width(),
          embed_snippets(state_->model, state_->compiler, snippets, batch_request(options))};
} catch (const InputError& fault) {
  throw BadInput(fault.what());
}

std::vector<float> Detector::score(const std::vector<std::pair<std::string, std::string>>& pairs,
                                   const BatchOptions& options) const try {
  const Language language = language_named(options.language);
  std::vector<scan::Snippet> snippets;
  std::unordered_map<std::string_view, uint32_t> numbers;
  std::vector<Pair> numbered;
  numbered.reserve(pairs.size());
  const auto number_of = [&](const std::string& code, const char* side) {
    const auto [entry, is_new] = numbers.try_emplace(code, snippets.size());
    if (is_new) {
      snippets.push_back(
          {fmt::format("the {} code of pair {}", side, numbered.size()), code, language});
    }
    return entry->second;
  };
  for (const auto& [a, b] : pairs)
    numbered.push_back({number_of(a, "first"), number_of(b, "second")});
  return score_snippets(state_->model, state_->compiler, snippets, numbered,
                        batch_request(options));
} catch (const InputError& fault) {
  throw BadInput(fault.what());
}

Comparison Detector::compare(const std::string& a, const std::string& b,
                             const std::string& language) const try {
  const Language chosen = language_named(language);
  scan::Comparison found = scan::compare(
      state_->model, {{{"the first code", a, chosen}, {"the second code", b, chosen}}},
      state_->compiler, /*with_attention=*/false);
  return {found.score, found.clone, std::string(name_of(found.type)), std::move(found.warnings)};
} catch (const InputError& fault) {
  throw BadInput(fault.what());
}

}  // namespace magnet::api
