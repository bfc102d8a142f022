// Usage: probe MODEL DATA SPLIT COUNT STEPS OUT [key=value ...]
// Takes the first COUNT pairs of SPLIT as one batch, without dropout. Writes their scores, the
// gradients of their mean loss, and the weights after STEPS steps, for tests to compare.
// With spoil=NAME, each backward function with NAME in its name gives a tenth too much.
// A loss over groups takes the split's first COUNT fragments instead, in groups of three and kins
// of six, and in passes of pass_nodes=N of which those with kept_nodes=N keep their activations.

#include <ATen/ATen.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/utils/lambda_post_hook.h>

#include <iostream>
#include <set>

#include "models/model_file.h"
#include "objectives/contrast/contrast.h"
#include "objectives/pairs/passes.h"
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

at::Tensor add_spoilt_gradients(const PairLoss& loss, const Pass& pass, Descent& descent,
                                const std::string& name) {
  const Match& match = pass.matches.front();
  const at::Tensor scores = descent.model().match({descent.encode(pass.graphs)}, match.pairs);
  std::set<Node*> seen;
  if (!spoil_gradients(scores.grad_fn().get(), name, seen)) {
    throw std::runtime_error("no backward function is called " + name);
  }
  descent.backward(loss.sum(scores, match.labels));
  return scores.detach();
}

GroupedBatch in_threes(std::span<const uint32_t> fragments) {
  GroupedBatch batch{plain_instances(fragments), {}, {}};
  for (int32_t place = 0; place < std::ssize(fragments); ++place) {
    batch.groups.push_back(place / 3);
    batch.kin.push_back(place / 6);
  }
  return batch;
}

void probe(const std::vector<std::string>& arguments, World& world) {
  if (arguments.size() < kPositionalArguments) throw std::runtime_error("too few arguments");
  const Settings settings =
      parse_overrides({arguments.begin() + kPositionalArguments, arguments.end()});
  PairLoss loss;
  OptimizerOptions optimizer_options;
  RuntimeOptions runtime_options;
  PassLimits limits{.pass_nodes = 1 << 20};
  std::string spoil;
  Schema schema;
  schema.text("spoil", spoil);
  schema.integer("pass_nodes", limits.pass_nodes, 1);
  schema.integer("kept_nodes", limits.kept_nodes, 0);
  const auto objective = choose_objective(settings, loss.name, schema);
  auto* const contrast = dynamic_cast<ContrastConfig*>(objective.get());
  contrast != nullptr ? contrast->declare(schema) : loss.declare(schema);
  optimizer_options.declare(schema);
  runtime_options.declare(schema);
  schema.apply(settings);

  const ModelFile file(arguments[0]);
  const Runtime runtime(world, in_trainable_precision(runtime_options, *file.config()));
  const Detector detector = file.load(runtime.placement());
  const Dataset data(arguments[1]);
  const Packer packer(data, detector.vocabulary, detector.config->inputs());
  const Feeder feeder(packer, runtime.placement());
  const TrainingSet set{data, arguments[2], data.members_of(arguments[2])};
  const size_t count = std::stoul(arguments[3]);
  Model& model = *detector.model;
  Parameters& parameters = model.parameters();
  Optimizer optimizer(parameters, runtime, optimizer_options);
  StepClock clock(runtime.placement().device);

  TensorFile result;
  const auto backward = [&] {
    Descent descent(model, runtime, clock);
    LossSum total{{}, count};
    if (contrast != nullptr) {
      total = pack_contrast(*contrast, in_threes(std::span(set.fragments).first(count)),
                            {set, feeder, model.costs()}, limits, std::nullopt)
                  ->descend(descent);
    } else {
      const Pass pass = prepare_pass(feeder, {data.read_pairs(set.split, 0, count)}, std::nullopt,
                                     loss.embedding_weight > 0);
      result.tensors.try_emplace("scores", spoil.empty()
                                               ? descend_pass(pass, loss, descent, total).front()
                                               : add_spoilt_gradients(loss, pass, descent, spoil));
    }
    optimizer.touch(descent.table_rows());
    return total;
  };
  LossSum total = backward();
  const auto units = static_cast<double>(count);
  if (contrast != nullptr) result.tensors["loss"] = total.sum.view({1}) / units;
  result.tensors.merge(parameters.views(optimizer.gradients() / units, "gradient/"));
  for (int step = 0; step < std::stoi(arguments[4]); ++step) {
    if (step > 0) total = backward();
    optimizer.step(total, 1, clock);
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
