#include "train/checkpoint_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/files.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolder = "checkpoints";

// Of the files that have the name which `path_of` gives to a step.
template <class PathOf>
std::vector<int64_t> steps_in(const fs::path& run, PathOf path_of) {
  std::vector<int64_t> steps;
  if (!fs::is_directory(run / kFolder)) return steps;
  for (const auto& entry : fs::directory_iterator(run / kFolder)) {
    const std::string name = entry.path().filename();
    int64_t step = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), step);
    if (path_of(step).filename() == name) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

}  // namespace

fs::path checkpoint_path(const fs::path& run, int64_t step) {
  return run / kFolder / fmt::format("step-{:09}.safetensors", step);
}

std::vector<int64_t> checkpoint_steps(const fs::path& run) {
  return steps_in(run, [&](int64_t step) { return checkpoint_path(run, step); });
}

void prune_checkpoints(const fs::path& run, int64_t keep, const std::vector<int64_t>& best_steps) {
  const std::vector<int64_t> steps = checkpoint_steps(run);
  if (std::ssize(steps) <= keep) return;
  const int64_t oldest_kept = steps[steps.size() - keep];
  int64_t best = 0;
  for (const int64_t step : best_steps) {
    if (step <= oldest_kept) best = std::max(best, step);
  }
  for (const int64_t step : steps) {
    if (step < oldest_kept && step != best) fs::remove(checkpoint_path(run, step));
  }
}

void set_damaged_checkpoint_aside(const fs::path& run, int64_t step) {
  const fs::path path = checkpoint_path(run, step);
  fs::rename(path, path.string() + ".damaged");
}

void remove_partial_checkpoints(const fs::path& run) {
  const auto partial = [&](int64_t step) { return partial_path(checkpoint_path(run, step)); };
  for (const int64_t step : steps_in(run, partial)) fs::remove(partial(step));
}

}  // namespace magnet
