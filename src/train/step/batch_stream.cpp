#include "train/step/batch_stream.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "runtime/capacity.h"
#include "runtime/out_of_memory.h"

namespace magnet {
namespace {

int64_t steps_in_budget(const LoopOptions& options, const Timetable& timetable) {
  if (options.epochs == 0) return options.max_steps;
  const int64_t by_epochs = timetable.end_of(options.epochs);
  return options.max_steps == 0 ? by_epochs : std::min(by_epochs, options.max_steps);
}

}  // namespace

Pace settle_pace(Mixture& mixture, const Model& model, const Runtime& runtime,
                 const TrainConfig& config) {
  const LoopOptions& options = config.loop;
  const int64_t room = room_for_graphs(runtime);
  const int64_t budget = std::min(room, options.resident_mb << 20);
  if (const int64_t bytes = mixture.keep_on_device(budget); bytes > 0) {
    log_info("{} training graphs stay on the GPU, in {:.1f} MiB",
             mixture.host_packs() ? "some" : "the", static_cast<double>(bytes) / (1 << 20));
  } else if (room > 0) {
    log_info(
        "the host packs every step: the graphs may take {} MiB of the GPU (train.resident_mb), "
        "and need more or differ from step to step",
        budget >> 20);
  }

  const NodeBytes bytes = model.node_bytes();
  const int64_t node_bytes =
      config.objective->steps_before_matching() ? bytes.training : bytes.embedding;
  const TrainingCapacity suited = training_capacity(
      runtime, node_bytes, static_cast<int64_t>(model.parameters().flat().nbytes()),
      mixture.host_packs());
  const auto given_or = [](int64_t given, int64_t otherwise) {
    return given > 0 ? given : otherwise;
  };
  return {{given_or(options.pass_nodes, suited.pass_nodes), suited.encoded_passes,
           given_or(options.activation_mb << 20, suited.activation_bytes) / node_bytes},
          given_or(options.prefetch, suited.steps_ahead)};
}

BatchStream::BatchStream(Mixture& mixture, Pace pace, const LoopOptions& options,
                         int64_t steps_taken)
    : mixture_(mixture),
      timetable_(mixture.timetable()),
      pace_(pace),
      total_steps_(steps_in_budget(options, timetable_)),
      taken_(steps_taken) {}

std::optional<StepBatch> BatchStream::next() try {
  prefetch(std::max<int64_t>(pace_.steps_ahead, 1));
  if (ahead_.empty()) return std::nullopt;
  std::unique_ptr<Work> work;
  const auto take = [&] { work = ahead_.front().get(); };
  if (pace_.steps_ahead == 0) {
    take();
  } else if (!fits_in_memory(take)) {
    // It was prepared beside a pass and other steps, and may fit with fewer.
    restart_after(taken_, pace_.steps_ahead > 1 ? 1 : 0);
    log_warning("preparing step {} ran out of memory: going on with {} step(s) ahead", taken_ + 1,
                pace_.steps_ahead);
    return next();
  }
  ahead_.pop_front();
  ++taken_;
  prefetch(pace_.steps_ahead);
  return StepBatch{std::move(work), timetable_.after(taken_)};
} catch (const std::exception& error) {
  explain_lack_of_memory(error, fmt::format("preparing step {}", taken_ + 1),
                         "lower train.batch_size or train.accumulate");
  throw;
}

bool BatchStream::repeat_with_less_memory(PassSize too_large) {
  PassLimits& limits = pace_.limits;
  const bool divides = too_large.units > 1 && limits.pass_nodes > 1;
  if (!divides && pace_.steps_ahead == 0 && limits.kept_nodes == 0) return false;
  restart_after(taken_ - 1, divides ? std::min<int64_t>(pace_.steps_ahead, 1) : 0);
  limits.kept_nodes = 0;
  if (divides) {
    limits.pass_nodes = std::max<int64_t>(1, std::min(limits.pass_nodes, too_large.nodes) / 2);
  }
  return true;
}

void BatchStream::restart_after(int64_t step, int64_t steps_ahead) {
  ahead_.clear();  // waits for the threads
  taken_ = step;
  pace_.steps_ahead = steps_ahead;
}

void BatchStream::prefetch(int64_t steps) {
  while (std::ssize(ahead_) < std::min(steps, total_steps_ - taken_)) {
    const Timetable::Slot slot = timetable_.slot(taken_ + std::ssize(ahead_) + 1);
    ahead_.push_back(std::async(std::launch::async, mixture_.plan(slot, pace_.limits)));
  }
}

}  // namespace magnet
