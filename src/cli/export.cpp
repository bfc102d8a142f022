#include <optional>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/runtime_options.h"
#include "models/model_file.h"

namespace magnet {
namespace {

struct ExportArguments {
  std::filesystem::path model, out;
  std::optional<double> threshold;
};

void export_model(const ExportArguments& arguments) {
  if (std::filesystem::exists(arguments.out)) {
    throw InputError("{} exists already, and an export loses precision: choose another --out",
                     arguments.out.string());
  }
  const ModelFile file(arguments.model);
  file.save_compacted(arguments.out, arguments.threshold.value_or(file.decision().threshold));
  log_info("wrote {} ({:.1f} MB)", arguments.out.string(),
           static_cast<double>(std::filesystem::file_size(arguments.out)) / 1e6);
}

}  // namespace

void add_export_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App* command = app.add_subcommand("export", "Write a small copy of a model, to share it");
  command->add_option("model", arguments->model, "A model file or a run folder")->required();
  command->add_option("--out", arguments->out, "The new model file")->required();
  add_threshold(*command, "--threshold", arguments->threshold, "Instead of the model's own");
  command->footer("Example: magnet export runs/general --out general.safetensors");
  command->callback([arguments, &world] {
    if (world.communicator().rank() == 0) export_model(*arguments);
  });
}

}  // namespace magnet
