#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "models/inputs/vocabulary.h"
#include "models/model.h"
#include "models/model_config.h"
#include "models/tensor_file.h"

namespace magnet {

inline constexpr const char* kModelFileName = "model.safetensors";

// A model with all that it needs to read any data set.
struct Detector {
  std::shared_ptr<ModelConfig> config;
  Vocabulary vocabulary;
  std::unique_ptr<Model> model;

  // With fresh weights.
  Detector(std::shared_ptr<ModelConfig> model_config, Vocabulary model_vocabulary, uint64_t seed,
           const Placement& placement);

  // Config, vocabulary and weights: the part that model files and checkpoints share.
  TensorFile store() const;
  static Detector restore(const TensorFile& stored, const std::string& origin, uint64_t seed,
                          const Placement& placement);
};

// How a saved model's scores become answers.
struct Decision {
  double threshold = 0;   // a higher score is a clone
  std::string precision;  // in which the threshold was chosen
  int64_t step = 0;       // of training, at which the model was saved
};

// What shaped a saved model. Each field is empty if there was none, or the file does not say.
struct Provenance {
  std::string data_fingerprint;
  std::string training_split;
  std::string validation_split;
  Reading reading;
};

void save_model(const std::filesystem::path& path, const Detector& detector,
                const Decision& decision, const Provenance& provenance = {});

// A model file as read, before it is put on a device.
class ModelFile {
 public:
  // `path` is a model file, or a run folder that holds one.
  explicit ModelFile(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::shared_ptr<ModelConfig> config() const;
  Decision decision() const;
  Provenance provenance() const;
  Detector load(const Placement& placement) const;

  // Writes a copy of a quarter of the size, with this threshold. See compaction.h.
  void save_compacted(const std::filesystem::path& path, double threshold) const;

 private:
  std::filesystem::path path_;
  TensorFile content_;
};

}  // namespace magnet
