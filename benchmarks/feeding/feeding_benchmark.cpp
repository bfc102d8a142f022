// Usage: feeding_benchmark CONFIG data=DATA [key=value ...]
// What a step asks of the host and of the GPU, with and without resident graphs and grouped
// attention. It runs on the emulated GPU, so it times only the host, and counts the rest.

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

#include "base/settings.h"
#include "emulated_gpu/emulated_gpu.h"
#include "models/model_file.h"
#include "objectives/pairs/passes.h"
#include "train/step/step.h"
#include "train/training_data.h"

namespace magnet {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kTimedSteps = 21;
constexpr int64_t kCountedSteps = 2;

// Matching is the dear part, so the steps are those that have it.
int64_t steps_to_skip(const TrainConfig& config) {
  return config.objective->steps_before_matching().value_or(0);
}

// The median time to deal, plan and pack a step, and to name its rows of the table.
Json time_host(const TrainConfig& config, const TrainingData& data, const Runtime& runtime,
               const Detector& detector) {
  Mixture mixture(config, data.sets(), detector, runtime);
  Optimizer optimizer(detector.model->parameters(), runtime, config.optimizer);
  const Pace pace = settle_pace(mixture, *detector.model, runtime, config);
  const Timetable timetable = mixture.timetable();
  const emulated::Usage before = emulated::usage();
  std::vector<double> milliseconds;
  for (int64_t step = 0; step < kTimedSteps; ++step) {
    const Packing pack =
        mixture.plan(timetable.slot(steps_to_skip(config) + step + 1), pace.limits);
    const double start = emulated::host_seconds();
    const std::unique_ptr<Work> work = pack();
    for (const Pass& pass : dynamic_cast<const PairWork&>(*work).passes)
      optimizer.touch(pass.graphs.table_rows);
    milliseconds.push_back(1000 * (emulated::host_seconds() - start));
  }
  std::ranges::sort(milliseconds);
  const emulated::Usage after = emulated::usage();
  return {{"host_ms", milliseconds[kTimedSteps / 2]},
          {"slowest_host_ms", milliseconds.back()},
          {"operators", (after.operators - before.operators) / kTimedSteps},
          {"uploaded_bytes", (after.uploaded_bytes - before.uploaded_bytes) / kTimedSteps}};
}

Json count_steps(const TrainConfig& config, const TrainingData& data, const Runtime& runtime,
                 const Detector& detector) {
  Model& model = *detector.model;
  LoopOptions options = config.loop;
  options.epochs = 0;
  options.max_steps = steps_to_skip(config) + kCountedSteps;
  Mixture mixture(config, data.sets(), detector, runtime);
  Optimizer optimizer(model.parameters(), runtime, config.optimizer);
  BatchStream batches(mixture, settle_pace(mixture, model, runtime, config), options,
                      steps_to_skip(config));
  StepClock clock(runtime.placement().device);
  const emulated::Usage before = emulated::usage();
  while (const auto step = add_next_step(model, runtime, batches, optimizer, clock))
    optimizer.step(step->loss, 1, clock);
  const emulated::Usage after = emulated::usage();
  const int64_t blocks = after.attention_blocks - before.attention_blocks;
  const int64_t empty = after.empty_attention_blocks - before.empty_attention_blocks;
  return {{"operators", (after.operators - before.operators) / kCountedSteps},
          {"attention_blocks", blocks / kCountedSteps},
          {"empty_share", static_cast<double>(empty) / static_cast<double>(blocks)}};
}

Json run_benchmark(const std::vector<std::string>& arguments, World& world) {
  Settings settings = read_yaml_settings(arguments.at(0));
  std::vector<std::string> overrides = {"out=none", "train.device=cuda", "train.precision=bf16",
                                        "train.batch_size=512"};
  overrides.insert(overrides.end(), arguments.begin() + 1, arguments.end());
  std::ranges::move(parse_overrides(overrides), std::back_inserter(settings));
  TrainConfig config(settings);
  const TrainingData data(config);
  const Vocabulary vocabulary = build_vocabulary(data.sets(), config.model->inputs());

  Json results;
  for (const bool grouped : {false, true}) {
    config.runtime.group_attention = grouped;
    const Runtime runtime(world, config.runtime);
    const Detector detector(config.model, vocabulary, config.seed, runtime.placement());
    const int64_t resident_mb = std::exchange(config.loop.resident_mb, 0);
    const Json streamed = time_host(config, data, runtime, detector);
    config.loop.resident_mb = resident_mb;
    results[grouped ? "grouped" : "ungrouped"] = {
        {"streamed", streamed},
        {"resident", time_host(config, data, runtime, detector)},
        {"whole_step", count_steps(config, data, runtime, detector)}};
  }
  return results;
}

}  // namespace
}  // namespace magnet

int main(int argc, char** argv) try {
  magnet::World world;
  std::cout << magnet::run_benchmark({argv + 1, argv + argc}, world).dump(2) << '\n';
  world.finish();
} catch (const std::exception& error) {
  std::cerr << "feeding_benchmark: " << error.what() << '\n';
  return 1;
}
