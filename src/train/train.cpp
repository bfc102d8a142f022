#include "train/train.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "dist/watchdog.h"
#include "runtime/out_of_memory.h"
#include "train/checkpoint.h"
#include "train/final_results.h"
#include "train/first_model.h"
#include "train/hooks/hooks.h"
#include "train/step/step.h"

namespace magnet {
namespace {

// For memory that grows with the model, and not with a pass.
constexpr std::string_view kSmallerModel =
    "lower model.width or model.hash_buckets, or raise model.min_count";

void take_steps(Run& run, BatchStream& batches) try {
  const Model& model = *run.detector.model;
  for (const auto& hook : run.hooks) hook->before_training();
  while (std::ranges::none_of(run.hooks, &Hook::wants_to_stop)) {
    const Stopwatch step_time;
    run.clock.start_step();
    const auto step = add_next_step(model, run.runtime, batches, run.optimizer, run.clock);
    if (!step) break;

    const double rate_share = run.schedule.share(step->after.step, run.position.epoch);
    run.position = step->after;
    run.unsaved = true;
    const StepReport report{.position = run.position,
                            .units = step->loss.count,
                            .digest = step->digest,
                            .loss_sum = run.optimizer.step(step->loss, rate_share, run.clock),
                            .gradient_norm = run.optimizer.gradient_norm(),
                            .learning_rate = run.config.optimizer.learning_rate * rate_share,
                            .seconds = step_time.seconds(),
                            .is_last = run.position.step == batches.total_steps()};
    for (const auto& hook : run.hooks) hook->after_step(report);
  }
  for (const auto& hook : run.hooks) hook->after_training();
} catch (const std::exception& error) {
  explain_lack_of_memory(error, fmt::format("step {}", run.position.step), kSmallerModel);
  throw;
}

void warn_about_validation(const TrainConfig& config, bool validates) {
  if (!validates) {
    log_warning("no validation split: the last model is kept, with threshold {}",
                config.objective->neutral_score());
  } else if (config.validation.split == config.loop.split) {
    log_warning("the threshold and the model are chosen on training pairs");
  }
}

void warn_about_budget(const TrainConfig& config, int64_t steps, bool knows_matching) {
  if (config.schedule.decay_steps > 0 && config.schedule.decay_steps < steps) {
    log_warning("after step {} (schedule.decay_steps) the learning rate stays at its lowest",
                config.schedule.decay_steps);
  }
  if (const int64_t first = config.objective->steps_before_matching().value_or(0);
      first >= steps && !knows_matching) {
    log_warning(
        "the budget ends within the {} steps that train the embedding alone, so matching stays "
        "untrained",
        first);
  }
}

nlohmann::ordered_json describe_job(const Run& run, int64_t total_steps) {
  nlohmann::ordered_json job = {{"step", run.position.step},
                                {"total_steps", total_steps},
                                {"ranks", run.runtime.size()},
                                {"placement", run.runtime.describe()}};
  if (const char* number = std::getenv("SLURM_JOB_ID")) job["slurm_job"] = number;
  return job;
}

// Without a `metric`, nothing is validated.
std::vector<Report> train_in(const RunFolder& folder, const TrainConfig& config,
                             const TrainingData& data, const std::string& metric,
                             const Runtime& runtime, const std::vector<HookMaker>& more_hooks) try {
  Communicator& ranks = runtime.host();
  std::optional<Checkpoint> checkpoint = Checkpoint::latest(config, data, ranks);
  Pupil pupil = interruptibly(ranks, [&] {
    return checkpoint ? checkpoint->pupil(config, data, runtime.placement())
                      : first_model(config, data, runtime.placement());
  });
  const bool knows_matching = pupil.knows_matching;
  Run run(config, runtime, folder, data, std::move(pupil));
  Model& model = *run.detector.model;
  model.skip_matching(!config.objective->steps_before_matching());
  if (checkpoint) {
    checkpoint->restore(run.mixture);
    run.position = run.mixture.timetable().after(checkpoint->step());
  } else {
    interruptibly(ranks, [&] { run.mixture.begin(model, runtime); });
  }
  const Pace pace =
      interruptibly(ranks, [&] { return settle_pace(run.mixture, model, runtime, config); });
  BatchStream batches(run.mixture, pace, config.loop, run.position.step);
  run.hooks.push_back(make_progress_hook(run, batches.total_steps()));
  run.hooks.push_back(metric.empty() ? make_last_model_hook(run)
                                     : make_validation_hook(run, metric));
  for (const HookMaker& make : more_hooks) run.hooks.push_back(make(run));
  run.hooks.push_back(make_checkpoint_hook(run));

  log_info("training {} weights on {} for {} steps ({})", model.parameters().count(),
           data.describe(), batches.total_steps(), runtime.describe());
  if (checkpoint) {
    checkpoint->restore(run);
    checkpoint.reset();
    log_info("resuming after step {}", run.position.step);
  }
  warn_about_budget(config, batches.total_steps(), knows_matching || !model.matches());
  if (runtime.is_first()) folder.begin(config, describe_job(run, batches.total_steps()));
  take_steps(run, batches);
  return judge_best_model(run);
} catch (const std::exception& error) {
  explain_lack_of_memory(error, "the model", kSmallerModel);
  throw;
}

}  // namespace

std::vector<Report> train(const TrainConfig& config, World& world,
                          const std::vector<HookMaker>& more_hooks) {
  Communicator& ranks = world.communicator();
  Watchdog watchdog(ranks, config.faults.timeout_seconds);
  const TrainingData data(config);
  const std::string metric = check_judging_splits(config, data.main());
  warn_about_validation(config, !metric.empty());
  const Runtime runtime(world, in_trainable_precision(config.runtime, *config.model));
  const RunFolder folder(config, ranks, watchdog);
  // No rank leaves the watchdog's care, or breaks off NCCL, while another may still stall.
  const auto leave_together = [&] {
    runtime.finish_collectives();
    ranks.barrier();
  };
  try {
    std::vector<Report> reports = train_in(folder, config, data, metric, runtime, more_hooks);
    leave_together();
    folder.note_end(JobLog::kFinished);
    return reports;
  } catch (const Stopped&) {
    leave_together();
    folder.note_end(JobLog::kStopped);
    throw;
  } catch (const OtherRun&) {
    throw;  // which has not touched the run, and says nothing about it
  } catch (const std::exception& error) {
    folder.note_failure(plain_message(error));
    throw;
  }
}

}  // namespace magnet
