#pragma once

#include <memory>
#include <vector>

#include "base/stopwatch.h"
#include "train/first_model.h"
#include "train/hook.h"
#include "train/run_folder.h"
#include "train/step/mixture.h"
#include "train/step/optimizer.h"

namespace magnet {

// One rank's part of a run in progress.
struct Run {
  Run(const TrainConfig& run_config, const Runtime& run_runtime, const RunFolder& run_folder,
      const TrainingData& run_data, Pupil start)
      : config(run_config),
        runtime(run_runtime),
        folder(run_folder),
        data(run_data),
        detector(std::move(start.detector)),
        reading(std::move(start.reading)),
        mixture(config, data.sets(), detector, runtime),
        packer(mixture.packer()),
        optimizer(detector.model->parameters(), runtime, config.optimizer),
        schedule(config.schedule),
        clock(runtime.placement().device) {}

  const TrainConfig& config;
  const Runtime& runtime;
  const RunFolder& folder;
  const TrainingData& data;
  Detector detector;
  Reading reading;
  Mixture mixture;
  const Packer& packer;  // of the data set that judges the model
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
