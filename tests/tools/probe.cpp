// Usage: probe MODEL DATA SPLIT COUNT STEPS OUT [key=value ...]
// Takes the first COUNT pairs of SPLIT as one batch, without dropout. Writes their scores, the
// gradients of their mean loss, and the weights after STEPS steps, for tests to compare.
// With spoil=NAME, each backward function with NAME in its name gives a tenth too much.

#include <ATen/ATen.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/utils/lambda_post_hook.h>

#include <iostream>
#include <set>

#include "models/model_file.h"
#include "train/step/step.h"

namespace magnet {
namespace {

constexpr size_t kPositionalArguments = 6;

using torch::autograd::Node;
using torch::autograd::variable_list;

// Returns whether any function from `node` on has such a name.
bool spoil_gradients(Node* node, const std::string& name, std::set<Node*>& seen) {
  if (node == nullptr || !seen.insert(node).second) return false;
  bool found = node->name().find(name) != std::string::npos;
  if (found) {
    node->add_post_hook(std::make_unique<torch::autograd::utils::LambdaPostHook>(
        [](variable_list results, const variable_list& /*given*/) {
          for (at::Tensor& result : results) result = result.defined() ? 1.1 * result : result;
          return results;
        }));
  }
  for (const auto& edge : node->next_edges())
    found |= spoil_gradients(edge.function.get(), name, seen);
  return found;
}

at::Tensor add_spoilt_gradients(const Model& model, const Loss& loss, const Pass& pass,
                                Optimizer& optimizer, const std::string& name) {
  const Match& match = pass.matches.front();
  const at::Tensor scores = model.match({model.encode(pass.graphs)}, match.pairs);
  std::set<Node*> seen;
  if (!spoil_gradients(scores.grad_fn().get(), name, seen)) {
    throw std::runtime_error("no backward function is called " + name);
  }
  optimizer.backward(loss.sum(scores, match.labels));
  return scores.detach();
}

void probe(const std::vector<std::string>& arguments, World& world) {
  if (arguments.size() < kPositionalArguments) throw std::runtime_error("too few arguments");
  Loss loss;
  OptimizerOptions optimizer_options;
  RuntimeOptions runtime_options;
  std::string spoil;
  Schema schema;
  schema.text("spoil", spoil);
  loss.declare(schema);
  optimizer_options.declare(schema);
  runtime_options.declare(schema);
  schema.apply(parse_overrides({arguments.begin() + kPositionalArguments, arguments.end()}));

  const ModelFile file(arguments[0]);
  const Runtime runtime(world, in_trainable_precision(runtime_options, *file.config()));
  const Detector detector = file.load(runtime.placement());
  const Dataset data(arguments[1]);
  const Packer packer(data, detector.vocabulary, detector.config->inputs());
  const std::vector<Pair> pairs = data.read_pairs(arguments[2], 0, std::stoul(arguments[3]));
  const Pass pass = prepare_pass(Feeder(packer, runtime.placement()), {pairs}, std::nullopt,
                                 loss.embedding_weight > 0);
  Model& model = *detector.model;
  Parameters& parameters = model.parameters();
  Optimizer optimizer(parameters, runtime, optimizer_options);
  StepClock clock(runtime.placement().device);

  const auto backward = [&] { return add_gradients(model, loss, pass, optimizer, clock).front(); };
  TensorFile result;
  result.tensors["scores"] =
      spoil.empty() ? backward() : add_spoilt_gradients(model, loss, pass, optimizer, spoil);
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
