#include "train/step/step.h"

#include "base/log.h"
#include "dist/activity.h"
#include "runtime/out_of_memory.h"

namespace magnet {

std::optional<Step> add_next_step(const Model& model, const Runtime& runtime, BatchStream& batches,
                                  Optimizer& optimizer, StepClock& clock) {
  Descent descent(model, runtime, clock);
  while (const std::optional<StepBatch> batch = batches.next()) {
    clock.end(Phase::data);
    LossSum loss;
    if (fits_in_memory([&] { loss = batch->work->descend(descent); })) {
      optimizer.touch(descent.table_rows());
      return Step{loss, batch->work->digest, batch->after};
    }

    note_progress();
    const std::string fault =
        fmt::format("step {} ran out of {} in a pass of {} nodes", batch->after.step,
                    runtime.memory_name(), descent.last_pass().nodes);
    if (!batches.repeat_with_less_memory(descent.last_pass())) {
      throw std::runtime_error(fault +
                               ", which cannot be divided: lower model.width or train.batch_size, "
                               "or preprocess with a lower --max-nodes");
    }
    optimizer.discard_gradients();
    descent.start_again();
    log_warning("{}: going on with train.pass_nodes={}", fault, batches.pass_nodes());
  }
  return std::nullopt;
}

}  // namespace magnet
