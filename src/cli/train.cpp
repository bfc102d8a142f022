#include "train/train.h"

#include <nlohmann/json.hpp>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "base/log.h"
#include "base/stop.h"
#include "cli/commands.h"
#include "train/inheritance.h"

namespace magnet {
namespace {

struct TrainArguments {
  std::filesystem::path config;
  std::vector<std::string> overrides;
  bool json = false;
  bool check = false;
};

// Starting LibTorch and MPI takes seconds, in which a signal would kill the process. So this runs
// before any library's initialiser. Other commands have nothing to save, and keep the defaults.
void catch_signals_if_training(int argc, char** argv, char** /*environment*/) {
  if (argc > 1 && std::string_view(argv[1]) == "train") catch_stop_signals();
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kAtLoad = &catch_signals_if_training;

std::vector<Report> train_or_exit(const TrainConfig& config, World& world) {
  // A write beyond `ulimit -f` is then an error like that of a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return train(config, world);
  } catch (const Stopped& stop) {
    log_info("{}; nothing is lost, and the same command resumes", stop.what());
    world.finish();
    std::exit(Stopped::kExitStatus);
  }
}

void run_train(const TrainArguments& arguments, World& world) {
  Settings settings = read_yaml_settings(arguments.config);
  for (Setting& setting : parse_overrides(arguments.overrides))
    settings.push_back(std::move(setting));
  const InheritedSettings inherited = inherit_model(std::move(settings));
  const TrainConfig config(inherited.settings);
  if (!inherited.overruled.empty()) log_warning("{}", inherited.overruled);
  if (arguments.check) return;
  const std::vector<Report> reports = train_or_exit(config, world);

  if (arguments.json) {
    std::cout << reports_to_json(reports).dump(2) << '\n';
    return;
  }
  for (const Report& report : reports) std::cout << '\n' << report.to_text();
}

}  // namespace

void add_train_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<TrainArguments>();
  CLI::App* command = app.add_subcommand("train", "Train a model, or resume its training");
  command->add_option("config", arguments->config, "A YAML config")->required();
  command->add_option("settings", arguments->overrides,
                      "data=DATA out=RUN, and any other key=value that overrides the config");
  command->add_flag("--json", arguments->json, "Print the final results as JSON");
  command->add_flag("--check", arguments->check,
                    "Only check the keys and values; DATA need not exist");
  command->footer("Example: magnet train configs/fast.yaml data=data/bcb out=runs/bcb seed=2");
  command->callback([arguments, &world] { run_train(*arguments, world); });
}

}  // namespace magnet
