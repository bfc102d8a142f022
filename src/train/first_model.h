#pragma once

#include "models/model_file.h"
#include "train/training_data.h"

namespace magnet {

// A model, with what it has learnt so far.
struct Pupil {
  Detector detector;
  Reading reading;  // with the languages of all that it has been or will be trained on
  bool knows_matching = false;
};

// What a new run starts from: fresh weights and the training fragments' vocabulary, or both from
// `train.init_from`. Weights that do not fit the config are an InputError.
Pupil first_model(const TrainConfig& config, const TrainingData& data, const Placement& placement);

}  // namespace magnet
