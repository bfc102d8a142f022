#include "train/kept_model.h"

#include "base/error.h"
#include "base/log.h"
#include "train/checkpoint.h"

namespace magnet {
namespace {

void write_model(const Run& run, const Detector& detector, const Decision& decision) {
  run.folder.confirm_claim();
  const Dataset& data = run.packer.data();
  const std::string& validation = run.config.validation.split;
  save_model(run.folder.path() / kModelFileName, detector, decision,
             {data.fingerprint(), run.config.loop.split,
              data.has_split(validation) ? validation : "", run.reading});
}

bool file_holds_best_model(const Run& run) try {
  const int64_t step = ModelFile(run.folder.path()).decision().step;
  // The first checkpoints of format 1 do not list the best models.
  return run.best_models.empty() ? step <= run.position.step : step == run.best_models.back().step;
} catch (const InputError&) {
  return false;
}

bool rewrite_best_model(const Run& run) try {
  if (run.best_models.empty()) return false;
  const Decision& best = run.best_models.back();
  const Checkpoint checkpoint(run.folder.path(), best.step);
  write_model(run, checkpoint.detector(run.config.seed, run.runtime.placement()), best);
  log_info("restored the best model from the checkpoint of step {}", best.step);
  return true;
} catch (const InputError& damage) {
  log_warning("{}", damage.what());
  return false;
}

}  // namespace

Decision keep_model(const Run& run, double threshold) {
  Decision decision{threshold, precision_name(run.runtime.placement().activations),
                    run.position.step};
  run.runtime.finish_collectives();
  if (run.runtime.is_first()) write_model(run, run.detector, decision);
  return decision;
}

void discard_model(const Run& run) {
  if (!run.runtime.is_first()) return;
  run.folder.confirm_claim();
  std::filesystem::remove(run.folder.path() / kModelFileName);
}

bool recover_best_model(const Run& run) {
  bool recovered =
      run.runtime.is_first() && (file_holds_best_model(run) || rewrite_best_model(run));
  if (!recovered) discard_model(run);
  run.runtime.host().broadcast(&recovered, sizeof recovered, 0);
  return recovered;
}

}  // namespace magnet
