#include "train/step/mixture.h"

#include <fmt/format.h>

#include <algorithm>

namespace magnet {
namespace {

std::string state_prefix(size_t set) {
  return fmt::format("objective.{}/", set);
}

}  // namespace

Mixture::Mixture(const TrainConfig& config, std::span<const TrainingSet> sets,
                 const Detector& detector, const Runtime& runtime)
    : config_(config) {
  for (const TrainingSet& set : sets) {
    const uint64_t seed = parts_.empty() ? config.seed : mix(config.seed, parts_.size());
    Part& part = parts_.emplace_back(set, detector, runtime.placement());
    part.objective = config.objective->build(
        {set, part.feeder, detector.model->costs(), seed, config.loop.batch_size,
         config.loop.accumulate, runtime.rank(), runtime.size(), detector.model->matches()});
  }
}

void Mixture::begin(const Model& model, const Runtime& runtime) {
  for (const Part& part : parts_) part.objective->begin(model, runtime, config_.scoring);
}

NamedTensors Mixture::state() const {
  NamedTensors all;
  for (size_t set = 0; set < parts_.size(); ++set) {
    for (const auto& [name, tensor] : parts_[set].objective->state())
      all[state_prefix(set) + name] = tensor;
  }
  return all;
}

void Mixture::restore(const NamedTensors& state) {
  for (size_t set = 0; set < parts_.size(); ++set) {
    const std::string prefix = state_prefix(set);
    NamedTensors own;
    for (const auto& [name, tensor] : state) {
      if (name.starts_with(prefix)) own[name.substr(prefix.size())] = tensor.clone();
    }
    parts_[set].objective->restore(own);
  }
}

Timetable Mixture::timetable() const {
  std::vector<int64_t> steps;
  steps.reserve(parts_.size());
  for (const Part& part : parts_) steps.push_back(part.objective->steps_in_epoch());
  std::vector<double> weights = config_.mix.weights;
  weights.resize(parts_.size(), 1);
  return {std::move(steps), std::move(weights)};
}

int64_t Mixture::keep_on_device(int64_t most_bytes) {
  int64_t bytes = 0;
  for (Part& part : parts_) {
    if (bytes == most_bytes || !part.objective->feeds_plain_fragments()) continue;
    bytes += part.feeder.keep_on_device(part.set.fragments, most_bytes - bytes);
  }
  return bytes;
}

bool Mixture::host_packs() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.feeder.streams(); });
}

}  // namespace magnet
