#include "models/model_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "models/compaction.h"

namespace magnet {
namespace {

constexpr const char* kFormat = "magnet-model";
// Only a compacted file needs the second, so earlier releases go on reading the others.
constexpr int kVersion = 1;
constexpr int kCompactedVersion = 2;
// With this entry, the weights of match() are not trained.
constexpr const char* kScoresBy = "scores_by";

std::shared_ptr<ModelConfig> stored_config(const TensorFile& stored, const std::string& origin) {
  const Settings settings =
      settings_from_json(nlohmann::json::parse(stored.metadata.at("config")), origin);
  std::shared_ptr<ModelConfig> config = choose_model(settings);
  Schema schema;
  config->declare(schema);
  schema.apply(settings);
  config->resolve();
  return config;
}

// For a file that does not say. The kinds of syntax nodes tell Java from C and C++.
Reading guess_reading(const Vocabulary& vocabulary) {
  Reading reading;
  if (std::ranges::count(vocabulary.kinds, "function_definition") > 0) {
    reading.languages = {Language::c, Language::cpp};
  }
  if (std::ranges::count(vocabulary.kinds, "method_declaration") > 0) {
    reading.languages.push_back(Language::java);
  }
  return reading;
}

}  // namespace

Detector::Detector(std::shared_ptr<ModelConfig> model_config, Vocabulary model_vocabulary,
                   uint64_t seed, const Placement& placement)
    : config(std::move(model_config)),
      vocabulary(std::move(model_vocabulary)),
      model(config->build(vocabulary.rows(config->inputs()), seed, placement)) {}

TensorFile Detector::store() const {
  Schema schema;
  config->declare(schema);
  const Parameters& parameters = model->parameters();
  TensorFile stored{{{"config", schema.values().dump()}, {"vocabulary", vocabulary.to_json()}},
                    parameters.views(parameters.flat())};
  if (!model->matches()) stored.metadata[kScoresBy] = "embedding";
  return stored;
}

Detector Detector::restore(const TensorFile& stored, const std::string& origin, uint64_t seed,
                           const Placement& placement) {
  Detector detector(stored_config(stored, origin),
                    Vocabulary::from_json(stored.metadata.at("vocabulary")), seed, placement);
  const Parameters& parameters = detector.model->parameters();
  parameters.fill(parameters.flat(), stored.tensors, origin);
  detector.model->skip_matching(stored.metadata.contains(kScoresBy));
  return detector;
}

void save_model(const std::filesystem::path& path, const Detector& detector,
                const Decision& decision, const Provenance& provenance) {
  TensorFile content = detector.store();
  content.metadata["threshold"] = fmt::format("{}", decision.threshold);
  content.metadata["precision"] = decision.precision;
  content.metadata["step"] = std::to_string(decision.step);
  content.metadata["data"] = provenance.data_fingerprint;
  content.metadata["training_split"] = provenance.training_split;
  content.metadata["validation_split"] = provenance.validation_split;
  content.metadata["reading"] = provenance.reading.to_json();
  write_tensor_file(path, kFormat, kVersion, content);
}

ModelFile::ModelFile(const std::filesystem::path& path)
    : path_(std::filesystem::is_directory(path) ? path / kModelFileName : path),
      content_(read_tensor_file(path_, kFormat, kCompactedVersion)) {
  content_.tensors = expanded(std::move(content_.tensors), path_.string());
}

std::shared_ptr<ModelConfig> ModelFile::config() const {
  return stored_config(content_, path_.string());
}

Decision ModelFile::decision() const {
  return {std::stod(content_.metadata.at("threshold")), content_.metadata.at("precision"),
          std::stoll(content_.metadata.at("step"))};
}

Provenance ModelFile::provenance() const {
  const auto entry = [&](const char* key) {
    return content_.metadata.contains(key) ? content_.metadata.at(key) : "";
  };
  return {entry("data"), entry("training_split"), entry("validation_split"),
          content_.metadata.contains("reading")
              ? Reading::from_json(entry("reading"))
              : guess_reading(Vocabulary::from_json(entry("vocabulary")))};
}

Detector ModelFile::load(const Placement& placement) const {
  return Detector::restore(content_, path_.string(), 0, placement);
}

void ModelFile::save_compacted(const std::filesystem::path& path, double threshold) const {
  TensorFile content{content_.metadata, compacted(content_.tensors)};
  content.metadata["threshold"] = fmt::format("{}", threshold);
  write_tensor_file(path, kFormat, kCompactedVersion, content);
}

}  // namespace magnet
