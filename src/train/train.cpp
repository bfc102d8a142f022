#include "train/train.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "eval/evaluate.h"
#include "eval/scoring.h"
#include "train/checkpoint.h"
#include "train/hooks/hooks.h"
#include "train/step/step.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfigHeading = "# Written by `magnet train`: every key of this run.\n";

void take_steps(Run& run, BatchStream& batches) {
  const Model& model = *run.detector.model;
  while (std::ranges::none_of(run.hooks, &Hook::wants_to_stop)) {
    const Stopwatch step_time;
    run.clock.start_step();
    const std::optional<StepBatch> batch = batches.next();
    if (!batch) break;
    run.clock.end(Phase::data);
    const double waited = step_time.seconds();

    for (const Pass& pass : batch->passes) {
      add_gradients(model, run.config.loss, pass, run.optimizer, run.clock);
    }
    run.position = batch->after;
    const double rate_share = run.schedule.share(run.position.step);
    const StepReport report{.position = run.position,
                            .pairs = batch->pairs,
                            .pair_digest = batch->digest,
                            .loss_sum = run.optimizer.step(batch->pairs, rate_share, run.clock),
                            .learning_rate = run.config.optimizer.learning_rate * rate_share,
                            .seconds = step_time.seconds(),
                            .seconds_waiting_for_data = waited,
                            .is_last = run.position.step == batches.total_steps()};
    for (const auto& hook : run.hooks) hook->after_step(report);
  }
  for (const auto& hook : run.hooks) hook->after_training();
}

// A data set need not have the default validation and test splits, but any other name that is
// missing is a mistake. Returns whether the run validates.
bool check_splits(const TrainConfig& config, const Dataset& data) {
  if (data.split(config.loop.split).pairs == 0) {
    throw InputError("split {} of {} has no pairs", config.loop.split, config.data);
  }
  const ValidationOptions defaults;
  if (config.validation.final_splits != defaults.final_splits) {
    for (const std::string& name : config.validation.final_splits) data.split(name);
  }
  const std::string& name = config.validation.split;
  if (name.empty() || (name == defaults.split && !data.has_split(name))) {
    log_warning("no validation split: the last model is kept, with threshold {}",
                config.loss.neutral_score());
    return false;
  }
  require_both_labels(data.split(name));
  if (name == config.loop.split)
    log_warning("the threshold and the model are chosen on training pairs");
  return true;
}

// With no checkpoint to resume from, the folder may hold only the start of this very run.
void protect_earlier_files(const TrainConfig& config) {
  const fs::path folder = config.out;
  const fs::path resolved = folder / kConfigFileName;
  const bool is_run =
      fs::is_regular_file(resolved) && read_file(resolved).starts_with(kConfigHeading);
  for (const char* name :
       {kConfigFileName, kModelFileName, kMetricsFileName, kValidationFileName, kResultsFileName}) {
    if (is_run || !fs::exists(folder / name)) continue;
    throw InputError("{} is not from a run, and would be overwritten: choose another out=",
                     (folder / name).string());
  }
  if (!fs::exists(folder / kModelFileName)) return;
  if (fs::exists(folder / kResultsFileName)) {
    throw InputError("{} holds a model but no checkpoint to resume from: choose another out=",
                     config.out);
  }
  config.require_same_recipe(TrainConfig(read_yaml_settings(resolved)).schema.values());
}

void create_run_folder(const TrainConfig& config) {
  std::error_code error;
  fs::create_directories(config.out, error);
  if (error) throw InputError("cannot create the folder {}: {}", config.out, error.message());
  write_atomically(fs::path(config.out) / kConfigFileName,
                   kConfigHeading + config.schema.to_yaml());
}

std::vector<Report> judge_best_model(const Run& run) {
  run.runtime.host().barrier();
  const ModelFile file(run.folder);
  const Decision decision = file.decision();
  const Detector best = file.load(run.runtime.placement());
  log_info("{} holds the model of step {}", (run.folder / kModelFileName).string(), decision.step);

  std::vector<Report> reports;
  const Dataset& data = run.packer.data();
  for (const std::string& split : run.config.validation.final_splits) {
    if (!data.has_split(split)) continue;
    const ScoredPairs scored =
        score_split(*best.model, run.packer, split, run.runtime, run.config.scoring);
    reports.push_back({split, measure(scored, decision.threshold), data.split(split).lost_pairs});
  }
  if (run.runtime.is_first())
    write_atomically(run.folder / kResultsFileName, reports_to_json(reports).dump(2) + "\n");
  return reports;
}

}  // namespace

std::vector<Report> train(const TrainConfig& config, World& world) {
  const Dataset data(config.data, config.loop.cache_mb << 20);
  const bool validates = check_splits(config, data);
  std::optional<Checkpoint> checkpoint = Checkpoint::latest(config, data, world.communicator());
  if (!checkpoint) protect_earlier_files(config);
  const Runtime runtime(world, config.runtime);
  if (runtime.is_first()) create_run_folder(config);

  Run run(config, runtime, data,
          checkpoint ? checkpoint->detector(config.seed, runtime.placement())
                     : Detector(config.model,
                                build_vocabulary(data, config.loop.split, config.model->inputs()),
                                config.seed, runtime.placement()));
  if (checkpoint) run.position = checkpoint->position();
  BatchStream batches(run.packer, runtime, config.loop, config.seed, run.position);
  run.hooks.push_back(make_progress_hook(run, batches.total_steps()));
  run.hooks.push_back(validates ? make_validation_hook(run) : make_last_model_hook(run));
  run.hooks.push_back(make_checkpoint_hook(run));

  log_info("training {} weights on {} pairs for {} steps ({})",
           run.detector.model->parameters().count(), data.split(config.loop.split).pairs,
           batches.total_steps(), runtime.describe());
  if (checkpoint) {
    checkpoint->restore(run);
    checkpoint.reset();
    log_info("resuming after step {}", run.position.step);
  }
  if (config.schedule.decay_steps > 0 && config.schedule.decay_steps < batches.total_steps()) {
    log_warning("after step {} (schedule.decay_steps) the learning rate stays at its lowest",
                config.schedule.decay_steps);
  }
  // They would describe an older model if this process were killed.
  if (runtime.is_first()) fs::remove(run.folder / kResultsFileName);
  take_steps(run, batches);
  return judge_best_model(run);
}

}  // namespace magnet
