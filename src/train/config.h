#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/schema.h"
#include "dist/watchdog.h"
#include "eval/options.h"
#include "models/model_config.h"
#include "objectives/objective.h"
#include "runtime/options.h"
#include "train/schedule.h"
#include "train/step/optimizer_options.h"

namespace magnet {

// The folder holds a run with other settings or data than this job's.
class OtherRun : public InputError {
 public:
  using InputError::InputError;
};

// More data sets to train on, besides `data`.
struct MixOptions {
  Schema::Words data;
  std::vector<double> weights;  // of `data` and then of each of these; empty for equal ones

  void declare(Schema& schema);
};

struct StartOptions {
  std::string init_from;  // as donor_path() reads it; empty for fresh weights
  bool extend_vocabulary = false;

  void declare(Schema& schema);
};

struct LoopOptions {
  std::string split = "train";
  // Training ends at the first of the two; zero is no limit.
  int64_t epochs = 5;
  int64_t max_steps = 0;
  // A step takes `accumulate` batches of `batch_size` units each, over all ranks together.
  int64_t batch_size = 10;
  int64_t accumulate = 1;
  int64_t log_every = 50;
  int64_t cache_mb = 1024;
  int64_t resident_mb = 8192;  // of a GPU, for keeping the training graphs there
  // For these three, zero suits the device.
  int64_t prefetch = 0;
  int64_t pass_nodes = 0;
  int64_t activation_mb = 0;

  void declare(Schema& schema);
};

struct ValidationOptions {
  std::string split = "valid";  // empty for no validation
  std::string metric = "auto";
  int64_t every_steps = 0;
  bool every_epoch = true;
  int64_t patience = 0;  // validations without a better model before stopping; zero for none
  Schema::Words final_splits = {"test"};

  void declare(Schema& schema);
};

struct CheckpointOptions {
  // Besides validations, stop signals and the end of training; zero is never.
  int64_t every_steps = 1000;
  double every_minutes = 30;
  int64_t keep = 2;  // besides that of the best model

  void declare(Schema& schema);
};

struct FaultOptions {
  double timeout_seconds = Watchdog::kDefaultSeconds;
  int64_t max_skipped_steps = 10;  // in a row

  void declare(Schema& schema);
};

// The options, but in fp32 for a model that bf16 would not train well.
RuntimeOptions in_trainable_precision(RuntimeOptions options, const ModelConfig& model);

// Everything that a run is told. docs/configuration.md describes each key.
struct TrainConfig {
  // Checks every key and value, and touches no file.
  explicit TrainConfig(const Settings& settings);
  TrainConfig(const TrainConfig&) = delete;
  TrainConfig& operator=(const TrainConfig&) = delete;

  // Throws InputError with the differences if this config cannot continue the run whose values were
  // `earlier`. Budgets, placement and reporting may change; what shapes the result may not.
  void require_same_recipe(const nlohmann::json& earlier) const;

  std::string data;
  std::string out;
  int64_t seed = 1;
  MixOptions mix;
  StartOptions start;
  std::shared_ptr<ModelConfig> model;
  std::string loss_name = "mse";
  std::unique_ptr<ObjectiveConfig> objective;
  OptimizerOptions optimizer;
  ScheduleOptions schedule;
  LoopOptions loop;
  RuntimeOptions runtime;
  ValidationOptions validation;
  ScoringOptions scoring;
  AnalysisOptions analysis;
  CheckpointOptions checkpoint;
  FaultOptions faults;

  Schema schema;  // bound to the fields above

 private:
  struct Unchecked {};
  // Checks each value, but not that they go together.
  TrainConfig(const Settings& settings, Unchecked /*tag*/);
};

}  // namespace magnet
