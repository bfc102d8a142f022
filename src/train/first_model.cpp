#include "train/first_model.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "data/reading_differences.h"
#include "train/inheritance.h"

namespace magnet {
namespace {

nlohmann::json settings_of(const Detector& detector) {
  Schema schema;
  detector.config->declare(schema);
  return schema.values();
}

// With the rows of each table where the extended vocabulary wants them.
NamedTensors weights_of(const Detector& donor, const std::vector<int64_t>& earlier_rows) {
  NamedTensors weights;
  for (const Parameters::Entry& entry : donor.model->parameters().entries()) {
    weights[entry.name] = entry.tags.sparse_rows
                              ? entry.weight.index_select(0, at::tensor(earlier_rows))
                              : entry.weight;
  }
  return weights;
}

Pupil borrowed_model(const TrainConfig& config, const TrainingData& data,
                     const Placement& placement) {
  const ModelFile file(donor_path(config.start.init_from));
  const std::string origin = file.path().string();
  const Detector donor = file.load({.activations = placement.weights()});
  const InputOptions inputs = config.model->inputs();
  const Vocabulary more =
      config.start.extend_vocabulary ? build_vocabulary(data.sets(), inputs) : Vocabulary();
  InputOptions own_rows = inputs;
  own_rows.hash_buckets = donor.config->inputs().hash_buckets;
  const auto [vocabulary, earlier_rows] = extend_vocabulary(donor.vocabulary, more, own_rows);

  Pupil pupil{{config.model, vocabulary, static_cast<uint64_t>(config.seed), placement},
              data.reading(),
              donor.model->matches()};
  const Parameters& parameters = pupil.detector.model->parameters();
  parameters.fill(parameters.flat(), weights_of(donor, earlier_rows), origin);
  log_info("starting from the weights and vocabulary of {}", origin);
  if (config.start.extend_vocabulary) {
    log_info("the vocabulary gains {} kinds and {} tokens",
             vocabulary.kinds.size() - donor.vocabulary.kinds.size(),
             vocabulary.tokens.size() - donor.vocabulary.tokens.size());
  }
  const std::string changes = list_differences(settings_of(donor), settings_of(pupil.detector));
  if (!changes.empty()) log_warning("they were trained with other settings:{}", changes);
  warn_of_other_reading(file.provenance().reading, origin, pupil.reading, config.data,
                        "the new model will read code as its new data set does");
  add_languages(pupil.reading, file.provenance().reading.languages);
  return pupil;
}

}  // namespace

Pupil first_model(const TrainConfig& config, const TrainingData& data, const Placement& placement) {
  if (!config.start.init_from.empty()) return borrowed_model(config, data, placement);
  if (!config.optimizer.frozen.empty()) {
    log_warning("without train.init_from, the weights of optimizer.frozen stay as they were drawn");
  }
  Detector detector(config.model, build_vocabulary(data.sets(), config.model->inputs()),
                    config.seed, placement);
  config.model->pretrain(*detector.model, detector.vocabulary, data.sets(), config.seed, placement);
  return {std::move(detector), data.reading()};
}

}  // namespace magnet
