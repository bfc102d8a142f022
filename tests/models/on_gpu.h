#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "base/settings.h"
#include "models/on_example.h"
#include "runtime/gpu.h"

namespace magnet {

// Ends a test that needs a GPU if there is none. Call it from SetUp.
inline void skip_without_gpu() {
  if (visible_gpus() > 0) return;
  ASSERT_EQ(std::getenv("MAGNET_REQUIRE_GPU"), nullptr) << "no GPU";
  GTEST_SKIP() << "needs a GPU, or the build of `make emulated`";
}

// A shipped config, and a precision.
using GpuRecipe = std::pair<const char*, const char*>;
inline constexpr std::array<GpuRecipe, 6> kGpuRecipes = {{{"paper", "fp32"},
                                                          {"multi-gpu", "bf16"},
                                                          {"fast", "bf16"},
                                                          {"seed", "fp32"},
                                                          {"seed", "bf16"},
                                                          {"seed-tuned", "fp32"}}};
inline constexpr std::array<GpuRecipe, 2> kGroupRecipes = {
    {{"contrastive", "bf16"}, {"bag", "fp32"}}};

inline std::string recipe_name(const testing::TestParamInfo<GpuRecipe>& info) {
  std::string name = fmt::format("{}_{}", info.param.first, info.param.second);
  std::ranges::replace(name, '-', '_');
  return name;
}

// That recipe's model with fresh weights, on a GPU and the bundled corpus.
class OnGpu : public OnExample, public testing::WithParamInterface<GpuRecipe> {
 protected:
  void SetUp() override {
    skip_without_gpu();
    if (visible_gpus() == 0) return;
    recipe_.emplace(settings_with({}));
    gpu_.emplace(world, recipe_->runtime);
    const InputOptions inputs = recipe_->model->inputs();
    placed_.emplace(recipe_->model, build_vocabulary(training_split(data), inputs), 1,
                    gpu_->placement());
    reader_.emplace(data, placed_->vocabulary, inputs);
  }

  static Settings settings_with(std::vector<std::string> words) {
    const auto [name, precision] = GetParam();
    Settings settings = read_yaml_settings(fmt::format(MAGNET_SOURCE_DIR "/configs/{}.yaml", name));
    words.insert(words.end(), {"data=x", "out=y", "train.device=cuda", "train.backend=nccl",
                               "train.threads=1", "train.batch_size=24", "train.max_steps=1",
                               fmt::format("train.precision={}", precision)});
    if (!last_value(settings, "loss.embedding_steps").empty())
      words.emplace_back("loss.embedding_steps=0");
    if (std::string_view(name) == "bag") words.emplace_back("model.hash_buckets=4096");
    std::ranges::move(parse_overrides(words), std::back_inserter(settings));
    return settings;
  }

  const TrainConfig& recipe() const { return *recipe_; }
  const Runtime& gpu() const { return *gpu_; }
  const Detector& placed() const { return *placed_; }
  const Packer& reader() const { return *reader_; }

 private:
  std::optional<TrainConfig> recipe_;
  std::optional<Runtime> gpu_;
  std::optional<Detector> placed_;
  std::optional<Packer> reader_;
};

}  // namespace magnet
