#include "train/checkpoint.h"

#include <limits>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "train/checkpoint_files.h"

namespace magnet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decision, threshold, precision, step)

namespace {

namespace fs = std::filesystem;

constexpr const char* kFormat = "magnet-checkpoint";
// State that was added within a version is optional on reading.
constexpr int kVersion = 1;

// What tells a user how two data sets differ, which their fingerprints do not.
nlohmann::json facts_of(const Dataset& data) {
  nlohmann::json facts = {{"fingerprint", data.fingerprint()},
                          {"the number of fragments", data.fragment_count()}};
  for (const SplitInfo& split : data.splits()) {
    facts["the number of pairs in " + split.name] = split.pairs;
    facts["the number of clones in " + split.name] = split.clones;
  }
  return facts;
}

// Of those in `mix.data`.
std::vector<std::string> mixed_fingerprints(const TrainingData& data) {
  std::vector<std::string> fingerprints;
  for (const TrainingSet& set : std::span(data.sets()).subspan(1))
    fingerprints.push_back(set.data.fingerprint());
  return fingerprints;
}

nlohmann::json state_of(const Run& run) {
  nlohmann::json state;
  // First, because a hook may bring the run up to date with the device.
  for (const auto& hook : run.hooks) state["hooks"][hook->name()] = hook->state();
  state.update({{"settings", run.config.schema.values()},
                {"data", run.packer.data().fingerprint()},
                {"data_facts", facts_of(run.packer.data())},
                {"mixed_data", mixed_fingerprints(run.data)},
                {"reading", run.reading.to_json()},
                {"step", run.position.step},
                {"epoch", run.position.epoch},
                {"seconds", run.training_seconds},
                {"best_models", run.best_models},
                {"schedule", run.schedule.state()}});
  return state;
}

void write(const Run& run, const nlohmann::json& state) {
  TensorFile content = run.detector.store();
  content.tensors.merge(run.optimizer.state());
  content.tensors.merge(run.mixture.state());
  // Paths need not be UTF-8.
  content.metadata["run"] = state.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);

  const fs::path& folder = run.folder.path();
  const fs::path path = checkpoint_path(folder, run.position.step);
  run.folder.confirm_claim();
  // A resumed run does not write the rows up to here again, so they must outlast a power cut too.
  for (const char* rows : {kMetricsFileName, kValidationFileName}) flush_to_disk(folder / rows);
  fs::create_directories(path.parent_path());
  write_tensor_file(path, kFormat, kVersion, content);

  std::vector<int64_t> best_steps;
  best_steps.reserve(run.best_models.size());
  for (const Decision& best : run.best_models) best_steps.push_back(best.step);
  run.folder.confirm_claim();
  prune_checkpoints(folder, run.config.checkpoint.keep, best_steps);
}

}  // namespace

void save_checkpoint(Run& run) {
  if (!run.unsaved) return;
  run.runtime.finish_collectives();
  // A hook's state may depend on the device, and a failure there must reach every rank.
  const nlohmann::json state = state_of(run);
  if (run.runtime.is_first()) write(run, state);
  // Otherwise the wait for the first rank would be timed as part of the next step.
  run.runtime.host().barrier();
  run.unsaved = false;
  run.since_checkpoint.restart();
}

// Any version is read, so that one from a newer magnet is not taken for a damaged one.
Checkpoint::Checkpoint(const fs::path& run, int64_t step)
    : origin_(checkpoint_path(run, step).string()),
      content_(read_tensor_file(origin_, kFormat, std::numeric_limits<int>::max())),
      state_(nlohmann::json::parse(content_.metadata["run"], nullptr, /*allow_exceptions=*/false)) {
}

std::optional<Checkpoint> Checkpoint::newest_whole(const fs::path& run) {
  const std::vector<int64_t> steps = checkpoint_steps(run);
  for (const int64_t step : std::views::reverse(steps)) {
    try {
      return Checkpoint(run, step);
    } catch (const UnreadableFile&) {
      throw;
    } catch (const InputError& damage) {
      log_warning("{}", damage.what());
    }
  }
  if (steps.empty()) return std::nullopt;
  throw InputError("every checkpoint of {} is damaged: restore one, or choose another out=",
                   run.string());
}

std::optional<Checkpoint> Checkpoint::latest(const TrainConfig& config, const TrainingData& data,
                                             Communicator& ranks) {
  // One rank looks, because a network file system may show the others an older listing.
  std::optional<Checkpoint> checkpoint;
  if (ranks.rank() == 0) checkpoint = newest_whole(config.out);
  int64_t step = checkpoint ? checkpoint->step() : 0;
  ranks.broadcast(&step, sizeof step, 0);
  if (step == 0) return std::nullopt;
  if (!checkpoint) checkpoint.emplace(config.out, step);
  checkpoint->require_same_run(config, data);

  if (ranks.rank() != 0) return checkpoint;
  for (const int64_t damaged : checkpoint_steps(config.out)) {
    if (damaged <= step) continue;
    set_damaged_checkpoint_aside(config.out, damaged);
    log_warning("falling back from the damaged checkpoint of step {} to that of step {}", damaged,
                step);
  }
  return checkpoint;
}

void Checkpoint::require_same_run(const TrainConfig& config, const TrainingData& data) const {
  config.require_same_recipe(state_.at("settings"));
  if (state_.value("mixed_data", std::vector<std::string>()) != mixed_fingerprints(data)) {
    throw OtherRun("{} holds a run on other data sets than those of mix.data. Choose another out=",
                   config.out);
  }
  if (state_.at("data") == data.main().fingerprint()) return;
  const nlohmann::json now = facts_of(data.main());
  nlohmann::json earlier = now;
  earlier["fingerprint"] = state_.at("data");
  throw OtherRun("{} holds a run on another data set than {}. Choose another out={}", config.out,
                 config.data, list_differences(state_.value("data_facts", earlier), now));
}

Detector Checkpoint::detector(uint64_t seed, const Placement& placement) const {
  return Detector::restore(content_, origin_, seed, placement);
}

Pupil Checkpoint::pupil(const TrainConfig& config, const TrainingData& data,
                        const Placement& placement) const {
  return {detector(config.seed, placement),
          state_.contains("reading") ? Reading::from_json(state_["reading"]) : data.reading(),
          /*knows_matching=*/!config.start.init_from.empty()};
}

int64_t Checkpoint::step() const {
  if (const std::string& version = content_.metadata.at("version"); std::stoi(version) > kVersion) {
    throw InputError("{} has version {} of its format, and this magnet reads up to {}: upgrade it",
                     origin_, version, kVersion);
  }
  return state_.at("step");
}

void Checkpoint::restore(Mixture& mixture) const {
  mixture.restore(content_.tensors);
}

void Checkpoint::restore(Run& run) const {
  run.optimizer.restore(content_.tensors, origin_);
  run.schedule.restore(state_.at("schedule"));
  run.training_seconds = state_.value("seconds", 0.0);
  run.best_models = state_.value("best_models", std::vector<Decision>());
  const nlohmann::json& states = state_.at("hooks");
  for (const auto& hook : run.hooks) {
    if (states.contains(hook->name())) hook->restore(states[hook->name()]);
  }
}

}  // namespace magnet
