#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "models/model_file.h"
#include "train/config.h"
#include "train/hook.h"
#include "train/step/optimizer.h"

namespace magnet {

// The files of a run folder, besides kModelFileName and the checkpoints.
inline constexpr const char* kConfigFileName = "config.yaml";
inline constexpr const char* kMetricsFileName = "metrics.jsonl";
inline constexpr const char* kValidationFileName = "validation.jsonl";
inline constexpr const char* kResultsFileName = "results.json";

// One rank's part of a run in progress.
struct Run {
  Run(const TrainConfig& run_config, const Runtime& run_runtime, const Dataset& data,
      Detector start)
      : config(run_config),
        runtime(run_runtime),
        folder(config.out),
        detector(std::move(start)),
        packer(data, detector.vocabulary, detector.config->inputs()),
        optimizer(detector.model->parameters(), runtime, config.optimizer),
        schedule(config.schedule),
        clock(runtime.placement().device) {}

  const TrainConfig& config;
  const Runtime& runtime;
  std::filesystem::path folder;
  Detector detector;
  Packer packer;
  Optimizer optimizer;
  Schedule schedule;
  StepClock clock;
  Position position;
  std::vector<std::unique_ptr<Hook>> hooks;
  // Set by a hook that has done what a resumed run must know of, such as keeping a better model.
  bool checkpoint_due = false;
};

}  // namespace magnet
