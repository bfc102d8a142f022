#pragma once

// What a run learns from. docs/architecture.md shows how the parts fit, and how to add one.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/random.h"
#include "eval/metrics.h"
#include "eval/options.h"
#include "models/model_config.h"
#include "objectives/descent.h"

namespace magnet {

struct LossSum {
  at::Tensor sum;    // of this rank's part; undefined for none
  size_t count = 0;  // of the units of all ranks, by which the sum is divided

  void add(const at::Tensor& part) { sum = sum.defined() ? sum.add(part.detach()) : part.detach(); }
};

// A rank's share of one step, packed for its device.
class Work {
 public:
  Work() = default;
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  virtual ~Work() = default;

  // Adds the gradient of the summed loss to the weights'.
  virtual LossSum descend(Descent& descent) const = 0;

  uint64_t digest = 0;  // a sum over the units of all ranks, the same in any order
};

// Which step is meant.
struct Turn {
  int64_t step = 1;   // of the run, from 1
  int64_t epoch = 0;  // of this data set, from 0
  int64_t index = 0;  // of the step in that epoch
};

// How much a rank takes at once. These change a step's result only through rounding.
struct PassLimits {
  int64_t pass_nodes = 0;
  int64_t encoded_passes = 1;  // see TrainingCapacity
  int64_t kept_nodes = 0;      // whose activations may wait for a later backward pass
};

// The dear part of preparing a step, which any thread may run.
using Packing = std::function<std::unique_ptr<Work>()>;

// An objective at work on one data set.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  // A new run calls begin(), a collective, and a resumed one restore() with an earlier state().
  virtual void begin(const Model& /*model*/, const Runtime& /*runtime*/,
                     const ScoringOptions& /*scoring*/) {}
  virtual NamedTensors state() const { return {}; }
  virtual void restore(const NamedTensors& /*state*/) {}

  virtual int64_t steps_in_epoch() const = 0;

  // Draws the step's batch, which depends on the seed and the turn alone.
  virtual Packing plan(const Turn& turn, const PassLimits& limits) = 0;

  // Whether all that it feeds are plain instances, which a device can keep.
  virtual bool feeds_plain_fragments() const { return true; }
};

// What an objective is given. All of it outlives the objective.
struct Lesson {
  const TrainingSet& set;
  const Feeder& feeder;
  Costs costs;
  uint64_t seed = 0;
  int64_t batch_size = 1;  // over all ranks
  int64_t accumulate = 1;
  int rank = 0;
  int ranks = 1;
  bool model_matches = true;  // or else scores a pair by its embeddings

  int64_t step_size() const { return batch_size * accumulate; }
  uint64_t dropout_seed(const Turn& turn) const {
    constexpr uint64_t kDropoutStream = 0xd0;
    return mix(mix(seed, kDropoutStream), turn.step);
  }
};

// The keys that go with one `loss.name`.
class ObjectiveConfig {
 public:
  ObjectiveConfig() = default;
  ObjectiveConfig(const ObjectiveConfig&) = delete;
  ObjectiveConfig& operator=(const ObjectiveConfig&) = delete;
  virtual ~ObjectiveConfig() = default;

  virtual void declare(Schema& schema) = 0;

  // After the settings are applied. Throws InputError if they do not go together.
  virtual void check(const ModelConfig& model, int64_t step_size) const = 0;

  // Those that it would train on, ascending. Throws InputError if the split is unfit.
  virtual std::vector<uint32_t> fragments(const Dataset& data, const std::string& split) const = 0;

  // Throws whatever build() would, but needs no model.
  virtual void rehearse(const Dataset& data, const std::string& split) const {
    fragments(data, split);
  }

  virtual std::unique_ptr<Objective> build(const Lesson& lesson) const = 0;

  // What it counts, in the singular.
  virtual std::string unit() const = 0;

  // The steps before it begins to train Model::match. Empty if it never does.
  virtual std::optional<int64_t> steps_before_matching() const { return std::nullopt; }

  // The `eval.metric` that suits it.
  virtual std::string metric() const = 0;

  // The mean over validation pairs, if it has a loss on pairs.
  virtual std::optional<double> loss_on(const ScoredPairs& /*scored*/) const {
    return std::nullopt;
  }

  // The threshold of a model that no validation split has given one.
  virtual double neutral_score() const { return 0.5; }
};

// Given the `loss.name`.
using ObjectiveMaker = std::unique_ptr<ObjectiveConfig>(const std::string& name);

// Declares `loss.name`, bound to `name`, and returns the default config of the objective that the
// settings choose. A key that only other objectives have is an InputError that names them.
std::unique_ptr<ObjectiveConfig> choose_objective(const Settings& settings, std::string& name,
                                                  Schema& schema);

}  // namespace magnet
