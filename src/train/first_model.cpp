#include "train/first_model.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"

namespace magnet {
namespace {

nlohmann::json settings_of(const Detector& detector) {
  Schema schema;
  detector.config->declare(schema);
  return schema.values();
}

NamedTensors weights_of(const Detector& detector) {
  const Parameters& parameters = detector.model->parameters();
  return parameters.views(parameters.flat());
}

nlohmann::json shapes_of(const Detector& detector) {
  nlohmann::json shapes;
  for (const auto& [name, weight] : weights_of(detector)) shapes[name] = weight.sizes().vec();
  return shapes;
}

Detector borrowed_model(const TrainConfig& config, const Placement& placement) {
  const ModelFile file(config.init_from);
  const std::string origin = file.path().string();
  const Detector donor = file.load({.activations = placement.weights()});
  Detector detector(config.model, donor.vocabulary, config.seed, placement);

  const std::string changes = list_differences(settings_of(donor), settings_of(detector));
  if (shapes_of(donor) != shapes_of(detector)) {
    throw InputError("train.init_from: the weights of {} have other shapes than this model's:{}",
                     origin, changes);
  }
  const Parameters& parameters = detector.model->parameters();
  parameters.fill(parameters.flat(), weights_of(donor), origin);
  log_info("starting from the weights and vocabulary of {}", origin);
  if (!changes.empty()) log_warning("they were trained with other settings:{}", changes);
  return detector;
}

}  // namespace

Detector first_model(const TrainConfig& config, const Dataset& data, const Placement& placement) {
  if (!config.init_from.empty()) return borrowed_model(config, placement);
  const InputOptions inputs = config.model->inputs();
  Detector detector(config.model, build_vocabulary(data, config.loop.split, inputs), config.seed,
                    placement);
  config.model->pretrain(*detector.model, Packer(data, detector.vocabulary, inputs),
                         config.loop.split, config.seed, placement);
  return detector;
}

}  // namespace magnet
