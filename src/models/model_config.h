#pragma once

#include <memory>
#include <string>

#include "base/schema.h"
#include "models/inputs/vocabulary.h"

namespace magnet {

class Model;
struct Placement;

// The `model` section of a config. Each architecture has its own.
class ModelConfig {
 public:
  ModelConfig() = default;
  ModelConfig(const ModelConfig&) = delete;
  ModelConfig& operator=(const ModelConfig&) = delete;
  virtual ~ModelConfig() = default;

  virtual void declare(Schema& schema) = 0;

  // After the settings are applied: checks keys against each other and fills in derived ones.
  virtual void resolve() = 0;

  virtual InputOptions inputs() const = 0;
  virtual std::unique_ptr<Model> build(int64_t vocabulary_rows, uint64_t seed,
                                       const Placement& placement) const = 0;

  // Lets a fresh model take first weights from its training data. Rank 0's are kept.
  virtual void pretrain(Model& /*model*/, const Vocabulary& /*vocabulary*/,
                        std::span<const TrainingSet> /*sets*/, uint64_t /*seed*/,
                        const Placement& /*placement*/) const {}
  virtual bool has_embedding() const { return false; }

  // False if rounding to bf16 spoils the gradients, wherever in the model it happens.
  virtual bool trains_in_bf16() const { return true; }
};

// The default config of the architecture that `model.name` chooses among the settings.
std::unique_ptr<ModelConfig> choose_model(const Settings& settings);

}  // namespace magnet
