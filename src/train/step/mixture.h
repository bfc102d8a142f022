#pragma once

#include <deque>
#include <span>

#include "models/model_file.h"
#include "train/config.h"
#include "train/step/timetable.h"

namespace magnet {

// The data sets that a run trains on, each with its own feeder and objective.
class Mixture {
 public:
  Mixture(const TrainConfig& config, std::span<const TrainingSet> sets, const Detector& detector,
          const Runtime& runtime);

  // Of the first data set, which also judges the model.
  const Packer& packer() const { return parts_.front().packer; }

  // See Objective.
  void begin(const Model& model, const Runtime& runtime);
  NamedTensors state() const;
  void restore(const NamedTensors& state);

  // After begin() or restore().
  Timetable timetable() const;

  // Keeps the graphs of as many data sets on the device as fit. Returns the bytes that they take.
  int64_t keep_on_device(int64_t most_bytes);
  bool host_packs() const;

  Packing plan(const Timetable::Slot& slot, const PassLimits& limits) {
    return parts_[slot.set].objective->plan(slot.turn, limits);
  }

 private:
  struct Part {
    Part(const TrainingSet& own, const Detector& detector, const Placement& placement)
        : set(own),
          packer(own.data, detector.vocabulary, detector.config->inputs()),
          feeder(packer, placement) {}

    const TrainingSet& set;
    Packer packer;
    Feeder feeder;
    std::unique_ptr<Objective> objective;
  };

  const TrainConfig& config_;
  std::deque<Part> parts_;  // which never moves them
};

}  // namespace magnet
