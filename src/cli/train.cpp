#include "train/train.h"

#include <nlohmann/json.hpp>

#include <iostream>

#include "cli/commands.h"

namespace magnet {
namespace {

struct Arguments {
  std::filesystem::path config;
  std::vector<std::string> overrides;
  bool json = false;
};

void run(const Arguments& arguments, World& world) {
  Settings settings = read_yaml_settings(arguments.config);
  for (Setting& setting : parse_overrides(arguments.overrides))
    settings.push_back(std::move(setting));
  const std::vector<Report> reports = train(TrainConfig(settings), world);

  if (arguments.json) {
    std::cout << reports_to_json(reports).dump(2) << '\n';
    return;
  }
  for (const Report& report : reports) std::cout << '\n' << report.to_text();
}

}  // namespace

void add_train_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("train", "Train a model, or resume its training");
  command->add_option("config", arguments->config, "A YAML config")->required();
  command->add_option("settings", arguments->overrides,
                      "data=DATA out=RUN, and any other key=value that overrides the config");
  command->add_flag("--json", arguments->json, "Print the final results as JSON");
  command->footer("Example: magnet train configs/fast.yaml data=data/bcb out=runs/bcb seed=2");
  command->callback([arguments, &world] { run(*arguments, world); });
}

}  // namespace magnet
