#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "models/model_file.h"
#include "train/config.h"
#include "train/hook.h"
#include "train/optimizer.h"

namespace magnet {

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
        schedule(config.schedule) {}

  const TrainConfig& config;
  const Runtime& runtime;
  std::filesystem::path folder;
  Detector detector;
  Packer packer;
  Optimizer optimizer;
  Schedule schedule;
  Position position;
  std::vector<std::unique_ptr<Hook>> hooks;
};

}  // namespace magnet
