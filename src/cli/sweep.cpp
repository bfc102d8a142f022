#include <iostream>

#include "base/error.h"
#include "base/log.h"
#include "base/stop.h"
#include "cli/commands.h"
#include "sweep/results.h"
#include "sweep/runner.h"
#include "sweep/slots.h"
#include "sweep/trial.h"
#include "sweep/validation.h"
#include "train/config.h"

namespace magnet {
namespace {

using namespace sweep;

struct SweepArguments {
  std::filesystem::path file;
  std::vector<std::string> overrides;
  std::string launcher;
  int64_t jobs = 0;
  bool check = false;
  bool plan = false;
  bool work = false;
  bool collect = false;
  bool retry = false;
  bool json = false;
};

// Returns the plan that the folder now holds.
Plan plan_sweep(const SweepFile& file, const Settings& overrides, const SweepFolder& folder) {
  Plan plan = make_plan(file, overrides);
  validate_and_complete(plan);
  return folder.adopt(plan);
}

// What can be known before the data exists. Writes no file.
void check_sweep(const SweepArguments& arguments) {
  const Settings overrides = parse_overrides(arguments.overrides);
  const SweepFolder folder(overrides);
  Plan plan = make_plan(read_sweep_file(arguments.file), overrides);
  for (size_t index = 0; index < plan.candidates.size(); ++index) {
    try {
      const TrainConfig config(plan.inherited_settings(index, plan.rungs() - 1));
      if (plan.seeds.empty()) plan.seeds = {config.seed};
    } catch (const InputError& error) {
      if (plan.describe(index).empty()) throw;
      throw InputError("{}\n  in the trials of {}", error.what(), plan.describe(index));
    }
  }
  if (arguments.json) {
    const nlohmann::ordered_json size = {
        {"trials", plan.trials()}, {"candidates", plan.candidates.size()}, {"ranks", plan.ranks}};
    std::cout << size.dump(2) << '\n';
  } else {
    std::cout << fmt::format("{} trial(s) would run in {}, each on {} rank(s)\n", plan.trials(),
                             folder.path().string(), plan.ranks);
  }
}

std::vector<Command> choose_slots(const SweepArguments& arguments, const Plan& plan) {
  const Machine machine = Machine::for_plan(plan);
  const std::vector<std::string> launcher = split_words(arguments.launcher);
  if (!arguments.work && launcher.empty()) return local_slots(plan, machine, arguments.jobs);
  return std::vector(std::max<int64_t>(1, arguments.jobs),
                     whole_slot(machine, plan.ranks, launcher));
}

// Returns false if it was interrupted.
bool work(const SweepArguments& arguments, const Plan& plan, const SweepFolder& folder) {
  std::vector<Command> slots = choose_slots(arguments, plan);
  log_info("{} trial(s) in {}, {} at a time, each on {} rank(s)", plan.trials(),
           folder.path().string(), slots.size(), plan.ranks);
  return run_trials(plan, folder, std::move(slots),
                    arguments.work ? Until::nothing_due : Until::finished);
}

void run_sweep(const SweepArguments& arguments) {
  const bool runs_trials = !arguments.plan && !arguments.collect;
  if (runs_trials) catch_stop_signals();
  const Settings overrides = parse_overrides(arguments.overrides);
  const SweepFolder folder(overrides);
  const Plan plan = arguments.collect
                        ? folder.read_plan()
                        : plan_sweep(read_sweep_file(arguments.file), overrides, folder);
  Journal journal(folder.journal(), plan);
  if (arguments.retry) journal.forget_failures();
  const bool interrupted = runs_trials && !work(arguments, plan, folder);

  const Results results =
      arguments.plan ? Results(plan, journal.read()) : Results::collect(plan, folder, journal);
  using Json = nlohmann::ordered_json;
  std::cout << (arguments.json
                    ? results.to_json().dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                    : results.to_text());
  if (interrupted && !results.is_finished()) {
    log_info("the sweep is not finished: the same command resumes it");
    throw CLI::RuntimeError(Stopped::kExitStatus);
  }
  if (!arguments.plan && !arguments.work && results.is_finished() && !results.has_winner()) {
    throw std::runtime_error("every trial has failed; --retry runs them again");
  }
}

}  // namespace

void add_sweep_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<SweepArguments>();
  CLI::App* command = app.add_subcommand("sweep", "Train and rank many configs, or resume that");
  command->add_option("sweep", arguments->file, "A YAML sweep file")->required();
  command->add_option("settings", arguments->overrides,
                      "data=DATA out=DIR, and any other key=value that overrides the base config");
  CLI::Option* check = command->add_flag("--check", arguments->check,
                                         "Only check the keys and values; DATA need not exist");
  CLI::Option* plan =
      command->add_flag("--plan", arguments->plan, "Only check every trial and store the plan");
  CLI::Option* work = command->add_flag("--work", arguments->work,
                                        "Be one of many workers, until no trial is left to claim");
  CLI::Option* collect =
      command->add_flag("--collect", arguments->collect, "Only write the results so far");
  CLI::Option* jobs =
      command->add_option("--jobs", arguments->jobs, "Trials at a time, instead of one a device")
          ->check(CLI::Range(1, 1 << 12));
  command->add_option("--launcher", arguments->launcher,
                      "The words that start a trial's ranks, such as \"srun --mpi=pmix\"");
  CLI::Option* retry = command->add_flag("--retry", arguments->retry, "Run failed trials again");
  command->add_flag("--json", arguments->json, "Print the state of the sweep as JSON");
  check->excludes(plan, work, collect);
  work->excludes(plan, collect, jobs, retry);
  collect->excludes(plan, retry);
  command->footer("Example: magnet sweep configs/sweeps/search.yaml data=data/bcb out=runs/search");
  command->callback([arguments, &world] {
    if (world.communicator().size() > 1) {
      throw InputError(
          "start the sweep alone, and give the ranks of a trial as `ranks` in its file");
    }
    if (arguments->check) {
      check_sweep(*arguments);
    } else {
      run_sweep(*arguments);
    }
  });
}

}  // namespace magnet
