// Usage: feeding_benchmark CONFIG data=DATA [key=value ...]
// What a step asks of the host and of the GPU, with and without resident graphs and grouped
// attention. It runs on the emulated GPU, so it times only the host, and counts the rest.

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

#include "base/settings.h"
#include "data/pair_order.h"
#include "emulated_gpu/emulated_gpu.h"
#include "models/model_file.h"
#include "train/step/step.h"

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kTimedSteps = 21;
constexpr int64_t kCountedSteps = 2;

// The median time to deal, plan and pack a step, and to name its rows of the table.
Json time_host(const TrainConfig& config, const Packer& packer, const Runtime& runtime,
               Model& model, int64_t resident_mb) {
  LoopOptions options = config.loop;
  options.batches.resident_mb = resident_mb;
  const BatchStream batches(prepare_feeding(packer, model, runtime, options), runtime, options,
                            config.loss, config.seed, {});
  Optimizer optimizer(model.parameters(), runtime, config.optimizer);
  PairOrder order(packer.data(), options.split, config.seed);
  const emulated::Usage before = emulated::usage();
  std::vector<double> milliseconds;
  for (int64_t step = 0; step < kTimedSteps; ++step) {
    const double start = emulated::host_seconds();
    const StepBatch batch =
        batches.prepare(order.read(0, step * options.batch_size, options.batch_size),
                        {.step = config.loss.embedding_steps + step + 1});
    for (const Pass& pass : batch.passes) optimizer.touch(pass.table_rows);
    milliseconds.push_back(1000 * (emulated::host_seconds() - start));
  }
  std::ranges::sort(milliseconds);
  const emulated::Usage after = emulated::usage();
  return {{"host_ms", milliseconds[kTimedSteps / 2]},
          {"slowest_host_ms", milliseconds.back()},
          {"operators", (after.operators - before.operators) / kTimedSteps},
          {"uploaded_bytes", (after.uploaded_bytes - before.uploaded_bytes) / kTimedSteps}};
}

Json count_steps(const TrainConfig& config, const Packer& packer, const Runtime& runtime,
                 Model& model) {
  LoopOptions options = config.loop;
  options.max_steps = config.loss.embedding_steps + kCountedSteps;
  Optimizer optimizer(model.parameters(), runtime, config.optimizer);
  BatchStream batches(prepare_feeding(packer, model, runtime, options), runtime, options,
                      config.loss, config.seed, {.step = config.loss.embedding_steps});
  StepClock clock(runtime.placement().device);
  const emulated::Usage before = emulated::usage();
  while (const auto batch = add_next_step(model, config.loss, batches, optimizer, clock)) {
    optimizer.step(batch->pairs, 1, clock);
  }
  const emulated::Usage after = emulated::usage();
  const int64_t blocks = after.attention_blocks - before.attention_blocks;
  const int64_t empty = after.empty_attention_blocks - before.empty_attention_blocks;
  return {{"operators", (after.operators - before.operators) / kCountedSteps},
          {"attention_blocks", blocks / kCountedSteps},
          {"empty_share", static_cast<double>(empty) / static_cast<double>(blocks)}};
}

Json measure(const std::vector<std::string>& arguments, World& world) {
  Settings settings = read_yaml_settings(arguments.at(0));
  std::vector<std::string> overrides = {"out=none", "train.device=cuda", "train.precision=bf16",
                                        "train.batch_size=512"};
  overrides.insert(overrides.end(), arguments.begin() + 1, arguments.end());
  std::ranges::move(parse_overrides(overrides), std::back_inserter(settings));
  TrainConfig config(settings);
  Dataset data(config.data);
  const InputOptions inputs = config.model->inputs();
  data.require(inputs.views);
  const Vocabulary vocabulary = build_vocabulary(data, config.loop.split, inputs);
  const Packer packer(data, vocabulary, inputs);

  Json results;
  for (const bool grouped : {false, true}) {
    config.runtime.group_attention = grouped;
    const Runtime runtime(world, config.runtime);
    const Detector detector(config.model, vocabulary, config.seed, runtime.placement());
    Model& model = *detector.model;
    results[grouped ? "grouped" : "ungrouped"] = {
        {"streamed", time_host(config, packer, runtime, model, 0)},
        {"resident", time_host(config, packer, runtime, model, config.loop.batches.resident_mb)},
        {"whole_step", count_steps(config, packer, runtime, model)}};
  }
  return results;
}

}  // namespace
}  // namespace magnet

int main(int argc, char** argv) try {
  magnet::World world;
  std::cout << magnet::measure({argv + 1, argv + argc}, world).dump(2) << '\n';
  world.finish();
} catch (const std::exception& error) {
  std::cerr << "feeding_benchmark: " << error.what() << '\n';
  return 1;
}
