#include "train/train.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "dist/watchdog.h"
#include "runtime/out_of_memory.h"
#include "train/checkpoint.h"
#include "train/final_results.h"
#include "train/first_model.h"
#include "train/hooks/hooks.h"
#include "train/splits.h"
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
    const std::optional<StepBatch> batch =
        add_next_step(model, run.config.loss, batches, run.optimizer, run.clock);
    if (!batch) break;

    const double rate_share = run.schedule.share(batch->after.step, run.position.epoch);
    run.position = batch->after;
    run.unsaved = true;
    const StepReport report{.position = run.position,
                            .pairs = batch->pairs,
                            .pair_digest = batch->digest,
                            .loss_sum = run.optimizer.step(batch->pairs, rate_share, run.clock),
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
                config.loss.neutral_score());
  } else if (config.validation.split == config.loop.split) {
    log_warning("the threshold and the model are chosen on training pairs");
  }
}

std::vector<Report> train_in(const RunFolder& folder, const TrainConfig& config,
                             const Dataset& data, bool validates, const Runtime& runtime,
                             const std::vector<HookMaker>& more_hooks) {
  std::optional<Checkpoint> checkpoint = Checkpoint::latest(config, data, runtime.host());
  Run run(config, runtime, folder, data, interruptibly(runtime.host(), [&] {
            return checkpoint ? checkpoint->detector(config.seed, runtime.placement())
                              : first_model(config, data, runtime.placement());
          }));
  if (checkpoint) run.position = checkpoint->position();
  const auto feed = [&] {
    return prepare_feeding(run.packer, *run.detector.model, runtime, config.loop);
  };
  BatchStream batches(interruptibly(runtime.host(), feed), runtime, config.loop, config.loss,
                      config.seed, run.position);
  run.hooks.push_back(make_progress_hook(run, batches.total_steps()));
  run.hooks.push_back(validates ? make_validation_hook(run) : make_last_model_hook(run));
  for (const HookMaker& make : more_hooks) run.hooks.push_back(make(run));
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
  if (config.loss.embedding_steps >= batches.total_steps()) {
    log_warning("the budget ends within loss.embedding_steps ({}), so matching stays untrained",
                config.loss.embedding_steps);
  }
  if (runtime.is_first()) folder.begin(config);
  take_steps(run, batches);
  return judge_best_model(run);
}

}  // namespace

std::vector<Report> train(const TrainConfig& config, World& world,
                          const std::vector<HookMaker>& more_hooks) {
  Communicator& ranks = world.communicator();
  Watchdog watchdog(ranks, config.faults.timeout_seconds);
  Dataset data(config.data, config.loop.cache_mb << 20);
  data.require(config.model->inputs().views);
  const bool validates = check_splits(config, data);
  warn_about_validation(config, validates);
  const Runtime runtime(world, in_trainable_precision(config.runtime, *config.model));
  const RunFolder folder(config, ranks, watchdog);
  // No rank leaves the watchdog's care, or breaks off NCCL, while another may still stall.
  const auto leave_together = [&] {
    runtime.finish_collectives();
    ranks.barrier();
  };
  try {
    std::vector<Report> reports = train_in(folder, config, data, validates, runtime, more_hooks);
    leave_together();
    return reports;
  } catch (const Stopped&) {
    leave_together();
    throw;
  } catch (const std::exception& error) {
    explain_lack_of_memory(error, "the model", kSmallerModel);
    throw;
  }
}

}  // namespace magnet
