#pragma once

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "data/preprocess.h"
#include "models/model_file.h"
#include "objectives/pairs/passes.h"
#include "support/temporary_folder.h"
#include "train/step/step.h"

namespace magnet {

inline std::vector<TrainingSet> training_split(const Dataset& data) {
  return {{data, "train", data.fragments_of("train")}};
}

// The steps of a run, with nothing around them.
class Steps {
 public:
  Steps(const TrainConfig& config, const Dataset& data, const Detector& detector,
        const Runtime& runtime, int64_t taken = 0)
      : sets_{{data, "train", config.objective->fragments(data, "train")}},
        mixture_(config, sets_, detector, runtime),
        stream_(mixture_, begin(config, *detector.model, runtime), config.loop, taken) {}

  BatchStream& stream() { return stream_; }

 private:
  Pace begin(const TrainConfig& config, const Model& model, const Runtime& runtime) {
    mixture_.begin(model, runtime);
    return settle_pace(mixture_, model, runtime, config);
  }

  std::vector<TrainingSet> sets_;
  Mixture mixture_;
  BatchStream stream_;
};

inline const PairWork& pair_work(const StepBatch& batch) {
  return dynamic_cast<const PairWork&>(*batch.work);
}

// A small model with fresh weights, on the bundled corpus.
class OnExample : public testing::Test {
 protected:
  static std::filesystem::path preprocessed(const std::filesystem::path& out) {
    SoloCommunicator alone;
    preprocess({.source = MAGNET_SOURCE_DIR "/examples/corpus", .out = out}, alone);
    return out;
  }

  std::vector<float> score(std::span<const Pair> some, const Model& model) const {
    const Pass pass = prepare_pass(feeder, {{some.begin(), some.end()}}, std::nullopt);
    const at::Tensor scores = model.match({model.encode(pass.graphs)}, pass.matches[0].pairs);
    return {scores.const_data_ptr<float>(), scores.const_data_ptr<float>() + scores.numel()};
  }

  std::vector<float> score(std::span<const Pair> some) const {
    return score(some, *detector.model);
  }

  static TrainConfig config_with(std::vector<std::string> words) {
    words.insert(words.begin(), {"data=x", "out=y", "model.width=24", "model.heads=3",
                                 "model.head_size=5", "model.statement_tokens=true",
                                 "train.precision=fp32", "train.device=cpu", "train.threads=1"});
    return TrainConfig(parse_overrides(words));
  }

  TemporaryFolder folder;
  Dataset data{preprocessed(folder.path() / "data")};
  TrainConfig config = config_with({});
  World world;
  Runtime runtime{world, config.runtime};
  Detector detector{
      config.model, build_vocabulary(training_split(data), config.model->inputs()), 1, {}};
  Packer packer{data, detector.vocabulary, config.model->inputs()};
  Feeder feeder{packer, {}};
  std::vector<Pair> pairs = data.read_pairs("test", 0, 24);
};

}  // namespace magnet
