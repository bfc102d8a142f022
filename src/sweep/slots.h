#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/child.h"
#include "sweep/plan.h"

// A slot runs one trial at a time. It is the command that starts `magnet` on the slot's devices.
namespace magnet::sweep {

struct Machine {
  std::filesystem::path program;
  int64_t cores = 1;
  int64_t gpus = 0;
  Environment environment;

  // With only the GPUs that the plan's trials would use.
  static Machine for_plan(const Plan& plan);
};

// Shares out the machine among `jobs` slots. Zero gives each rank a GPU, or else its threads'
// cores.
std::vector<Command> local_slots(const Plan& plan, const Machine& machine, int64_t jobs);

// Splits a launcher at blanks, but not within quotes or after a backslash. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);

// A slot whose devices someone else has chosen. Without a launcher, several ranks are started by
// that of the build's MPI.
Command whole_slot(const Machine& machine, int64_t ranks, const std::vector<std::string>& launcher);

}  // namespace magnet::sweep
