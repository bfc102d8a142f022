#include "cli/status.h"

#include <CLI/CLI.hpp>

#include <iostream>
#include <memory>

#include "base/error.h"
#include "status/status.h"
#include "sweep/folder.h"

namespace magnet {
namespace {

status::Status read_status(const std::filesystem::path& folder) try {
  if (!is_directory(folder)) throw InputError("{} is not a folder", folder.string());
  if (exists(folder / sweep::kPlanName)) return status::of_sweep(folder);
  if (status::is_run(folder)) return status::of_run(folder);
  throw InputError("{} holds no run and no sweep, or its first job has not started yet",
                   folder.string());
} catch (const nlohmann::json::exception& error) {
  throw InputError("a log in {} is damaged: {}", folder.string(), error.what());
}

}  // namespace

void add_status_command(CLI::App& app) {
  struct Arguments {
    std::filesystem::path folder;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("status", "Say how a run or a sweep is getting on");
  command->add_option("RUN_OR_SWEEP", arguments->folder, "The folder that was given as out=")
      ->required();
  command->add_flag("--json", arguments->json, "Print one JSON object");
  command->footer("Example: magnet status runs/bcb");
  command->callback([arguments] {
    const auto [json, text] = read_status(arguments->folder);
    std::cout << (arguments->json
                      ? json.dump(2, ' ', false, status::Json::error_handler_t::replace) + "\n"
                      : text);
  });
}

}  // namespace magnet
