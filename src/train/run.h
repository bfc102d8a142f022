#pragma once

#include <memory>
#include <vector>

#include "models/model_file.h"
#include "train/config.h"
#include "train/hook.h"
#include "train/run_folder.h"
#include "train/step/optimizer.h"

namespace magnet {

// One rank's part of a run in progress.
struct Run {
  Run(const TrainConfig& run_config, const Runtime& run_runtime, const RunFolder& run_folder,
      const Dataset& data, Detector start)
      : config(run_config),
        runtime(run_runtime),
        folder(run_folder),
        detector(std::move(start)),
        packer(data, detector.vocabulary, detector.config->inputs()),
        optimizer(detector.model->parameters(), runtime, config.optimizer),
        schedule(config.schedule),
        clock(runtime.placement().device) {}

  const TrainConfig& config;
  const Runtime& runtime;
  const RunFolder& folder;
  Detector detector;
  Packer packer;
  Optimizer optimizer;
  Schedule schedule;
  StepClock clock;
  Position position;
  std::vector<std::unique_ptr<Hook>> hooks;
  double training_seconds = 0;        // of all steps, without evaluation and saving
  std::vector<Decision> best_models;  // each that validation has kept, the best last
  bool unsaved = false;               // whether the run has moved on from its newest checkpoint
  Stopwatch since_checkpoint;
};

}  // namespace magnet
