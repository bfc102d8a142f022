#pragma once

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "data/preprocess.h"
#include "models/model_file.h"
#include "support/temporary_folder.h"
#include "train/step/batch_stream.h"

namespace magnet {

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

  TemporaryFolder folder;
  Dataset data{preprocessed(folder.path() / "data")};
  TrainConfig config{
      parse_overrides({"data=x", "out=y", "model.width=24", "model.heads=3", "model.head_size=5",
                       "model.statement_tokens=true", "train.precision=fp32", "train.device=cpu",
                       "train.threads=1"})};
  World world;
  Runtime runtime{world, config.runtime};
  Detector detector{config.model, build_vocabulary(data, "train", config.model->inputs()), 1, {}};
  Packer packer{data, detector.vocabulary, config.model->inputs()};
  Feeder feeder{packer, {}};
  std::vector<Pair> pairs = data.read_pairs("test", 0, 24);
};

}  // namespace magnet
