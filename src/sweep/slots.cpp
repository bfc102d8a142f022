#include "sweep/slots.h"

#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <sstream>

#include "base/files.h"
#include "runtime/gpu.h"
#include "train/config.h"

namespace magnet::sweep {
namespace {

// What the most demanding candidate asks for.
struct Needs {
  bool gpu = false;
  int64_t threads = 1;
};

Needs needs_of(const Plan& plan) {
  Needs needs;
  for (size_t candidate = 0; candidate < plan.candidates.size(); ++candidate) {
    const RuntimeOptions options = TrainConfig(plan.inherited_settings(candidate, 0)).runtime;
    needs.gpu = needs.gpu || (options.device != "cpu" && options.precision != "fp64");
    needs.threads = std::max(needs.threads, options.threads);
  }
  return needs;
}

// By the names that CUDA_VISIBLE_DEVICES takes, which a child must be given from the same list.
std::vector<std::string> gpu_names(const Machine& machine) {
  const auto listed = machine.environment.find("CUDA_VISIBLE_DEVICES");
  std::istringstream list(listed == machine.environment.end() ? "" : listed->second);
  std::vector<std::string> names(machine.gpus);
  for (size_t index = 0; index < names.size(); ++index) {
    if (!std::getline(list, names[index], ',')) names[index] = std::to_string(index);
  }
  return names;
}

// The settings of launch/local.sh. What the user has set stays.
void add_local_mpi_settings(Environment& environment) {
  environment.insert({{"PRTE_MCA_hwloc_default_binding_policy", "none"},
                      {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                      {"OMPI_MCA_pml", "ob1"},
                      {"OMPI_MCA_btl", "self,sm"}});
  if (::geteuid() != 0) return;
  environment.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}});
}

}  // namespace

Machine Machine::for_plan(const Plan& plan) {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof cores, &cores);
  return {.program = std::filesystem::read_symlink("/proc/self/exe"),
          .cores = std::max(1, CPU_COUNT(&cores)),
          .gpus = needs_of(plan).gpu ? visible_gpus() : 0,
          .environment = current_environment()};
}

std::vector<Command> local_slots(const Plan& plan, const Machine& machine, int64_t jobs) {
  if (jobs == 0) {
    jobs = (machine.gpus > 0 ? machine.gpus : machine.cores / needs_of(plan).threads) / plan.ranks;
  }
  jobs = std::clamp<int64_t>(jobs, 1, static_cast<int64_t>(plan.trials()));

  Command common = whole_slot(machine, plan.ranks, {});
  const int64_t threads = std::max<int64_t>(1, machine.cores / (jobs * plan.ranks));
  common.environment.emplace("OMP_NUM_THREADS", std::to_string(threads));
  std::vector<Command> slots(jobs, common);
  if (machine.gpus == 0) return slots;

  const std::vector<std::string> gpus = gpu_names(machine);
  size_t dealt = 0;
  for (Command& slot : slots) {
    std::vector<std::string> own(std::min(plan.ranks, machine.gpus));
    for (std::string& name : own) name = gpus[dealt++ % gpus.size()];
    slot.environment["CUDA_VISIBLE_DEVICES"] = fmt::to_string(fmt::join(own, ","));
  }
  return slots;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      if (letter == '\\' && quote == 0 && at + 1 < text.size()) ++at;
      words.back() += text[at];
    }
  }
  if (quote != 0) throw InputError("a quote is not closed in: {}", text);
  return words;
}

Command whole_slot(const Machine& machine, int64_t ranks,
                   const std::vector<std::string>& launcher) {
  Command slot{.words = launcher, .environment = machine.environment};
  // If a launcher started this process, a trial must not take its rank, nor draw on its terminal.
  for (const char* name :
       {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MAGNET_TERMINAL_COLUMNS"}) {
    slot.environment.erase(name);
  }
  if (launcher.empty() && ranks > 1) {
    std::string mpiexec = read_file(machine.program.parent_path() / "mpiexec.path");
    if (mpiexec.ends_with('\n')) mpiexec.pop_back();
    slot.words = {mpiexec, "-n", std::to_string(ranks)};
    add_local_mpi_settings(slot.environment);
  }
  slot.kill_signal = slot.words.empty() ? SIGKILL : SIGTERM;
  slot.words.push_back(machine.program);
  return slot;
}

}  // namespace magnet::sweep
