// Usage: probe MODEL DATA SPLIT COUNT STEPS OUT [key=value ...]
// Takes the first COUNT pairs of SPLIT as one batch, without dropout. Writes their scores, the
// gradients of their mean loss, and the weights after STEPS steps, for tests to compare.

#include <ATen/ATen.h>

#include <iostream>

#include "models/model_file.h"
#include "train/step/step.h"

namespace magnet {
namespace {

constexpr size_t kPositionalArguments = 6;

void probe(const std::vector<std::string>& arguments, World& world) {
  if (arguments.size() < kPositionalArguments) throw std::runtime_error("too few arguments");
  Loss loss;
  OptimizerOptions optimizer_options;
  RuntimeOptions runtime_options;
  Schema schema;
  loss.declare(schema);
  optimizer_options.declare(schema);
  runtime_options.declare(schema);
  schema.apply(parse_overrides({arguments.begin() + kPositionalArguments, arguments.end()}));

  const Runtime runtime(world, runtime_options);
  const Detector detector = ModelFile(arguments[0]).load(runtime.placement());
  const Dataset data(arguments[1]);
  const Packer packer(data, detector.vocabulary, detector.config->inputs());
  const std::vector<Pair> pairs = data.read_pairs(arguments[2], 0, std::stoul(arguments[3]));
  const Pass pass =
      prepare_pass(packer, {pairs}, runtime.placement(), std::nullopt, loss.embedding_weight > 0);
  Model& model = *detector.model;
  Parameters& parameters = model.parameters();
  Optimizer optimizer(parameters, runtime, optimizer_options);
  StepClock clock(runtime.placement().device);

  const auto backward = [&] { return add_gradients(model, loss, pass, optimizer, clock).front(); };
  TensorFile result;
  result.tensors["scores"] = backward();
  result.tensors.merge(parameters.views(optimizer.gradients() / std::ssize(pairs), "gradient/"));
  for (int step = 0; step < std::stoi(arguments[4]); ++step) {
    if (step > 0) backward();
    optimizer.step(pairs.size(), 1, clock);
  }
  result.tensors.merge(parameters.views(parameters.flat(), "weight/"));
  write_tensor_file(arguments[5], "magnet-probe", 1, result);
}

}  // namespace
}  // namespace magnet

int main(int argc, char** argv) try {
  magnet::World world;
  magnet::probe({argv + 1, argv + argc}, world);
  world.finish();
} catch (const std::exception& error) {
  std::cerr << "probe: " << error.what() << '\n';
  return 1;
}
