#include "train/checkpoint.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormat = "magnet-checkpoint";
constexpr int kVersion = 1;
constexpr const char* kFolder = "checkpoints";

fs::path checkpoint_path(const fs::path& run, int64_t step) {
  return run / kFolder / fmt::format("step-{:09}.safetensors", step);
}

// Ascending. Files of any other name, half-written ones among them, do not count.
std::vector<int64_t> saved_steps(const fs::path& run) {
  std::vector<int64_t> steps;
  if (!fs::is_directory(run / kFolder)) return steps;
  for (const auto& entry : fs::directory_iterator(run / kFolder)) {
    const std::string name = entry.path().filename();
    int64_t step = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), step);
    if (checkpoint_path(run, step).filename() == name) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

}  // namespace

void save_checkpoint(const Run& run) {
  nlohmann::json state = {{"settings", run.config.schema.values()},
                          {"data", run.packer.data().fingerprint()},
                          {"step", run.position.step},
                          {"epoch", run.position.epoch},
                          {"pairs", run.position.pairs},
                          {"schedule", run.schedule.state()}};
  // A hook's state may depend on the device, and a failure there must reach every rank.
  for (const auto& hook : run.hooks) state["hooks"][hook->name()] = hook->state();
  if (!run.runtime.is_first()) return;

  TensorFile content = run.detector.store();
  content.tensors.merge(run.optimizer.state());
  // Paths need not be UTF-8, and are not compared on resuming.
  content.metadata["run"] = state.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  fs::create_directories(run.folder / kFolder);
  write_tensor_file(checkpoint_path(run.folder, run.position.step), kFormat, kVersion, content);

  const std::vector<int64_t> steps = saved_steps(run.folder);
  for (int64_t old = 0; old < std::ssize(steps) - run.config.checkpoint.keep; ++old) {
    fs::remove(checkpoint_path(run.folder, steps[old]));
  }
}

Checkpoint::Checkpoint(const fs::path& path)
    : origin_(path.string()),
      content_(read_tensor_file(path, kFormat, kVersion)),
      state_(nlohmann::json::parse(content_.metadata.at("run"))) {}

std::optional<Checkpoint> Checkpoint::latest(const TrainConfig& config, const Dataset& data,
                                             Communicator& ranks) {
  // One rank looks, because a network file system may show the others an older listing.
  int64_t step = 0;
  if (ranks.rank() == 0) {
    const std::vector<int64_t> steps = saved_steps(config.out);
    if (!steps.empty()) step = steps.back();
  }
  ranks.broadcast(&step, sizeof step, 0);
  if (step == 0) return std::nullopt;

  Checkpoint checkpoint(checkpoint_path(config.out, step));
  config.require_same_recipe(checkpoint.state_.at("settings"));
  if (checkpoint.state_.at("data") != data.fingerprint()) {
    throw InputError("{} holds a run on another data set than {}: choose another out=", config.out,
                     config.data);
  }
  return checkpoint;
}

Detector Checkpoint::detector(uint64_t seed, const Placement& placement) const {
  return Detector::restore(content_, origin_, seed, placement);
}

Position Checkpoint::position() const {
  return {state_.at("step"), state_.at("epoch"), state_.at("pairs")};
}

void Checkpoint::restore(Run& run) const {
  run.optimizer.restore(content_.tensors, origin_);
  run.schedule.restore(state_.at("schedule"));
  const nlohmann::json& states = state_.at("hooks");
  for (const auto& hook : run.hooks) {
    if (states.contains(hook->name())) hook->restore(states[hook->name()]);
  }
}

}  // namespace magnet
