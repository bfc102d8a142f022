#pragma once

#include <memory>

#include "train/run.h"

namespace magnet {

// Shows progress, writes metrics.jsonl, and ends a run whose loss stays not finite.
std::unique_ptr<Hook> make_progress_hook(Run& run, int64_t total_steps);

// Scores the validation split, chooses the threshold, keeps the best model by `metric`, drives the
// plateau schedule and stops early.
std::unique_ptr<Hook> make_validation_hook(Run& run, std::string metric);

// For a run with no validation split: keeps the last model, with the objective's neutral threshold.
std::unique_ptr<Hook> make_last_model_hook(const Run& run);

// Saves by steps and by minutes. At a stop signal it saves and throws Stopped. Goes last, so that
// it saves what the other hooks made of the step.
std::unique_ptr<Hook> make_checkpoint_hook(Run& run);

}  // namespace magnet
