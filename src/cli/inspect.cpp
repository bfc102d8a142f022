#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "data/description.h"

namespace magnet {

void add_inspect_command(CLI::App& app) {
  struct Arguments {
    std::filesystem::path folder;
    bool json = false;
    bool no_audit = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand(
      "inspect", "Check and describe a data set, and audit its splits for leaks");
  command->add_option("DATA", arguments->folder, "A folder that preprocess wrote")->required();
  command->add_flag("--json", arguments->json, "Print one JSON object");
  command->add_flag("--no-audit", arguments->no_audit,
                    "Leave out the audit and the sizes of graphs, which read everything");
  command->footer("Example: magnet inspect data/bcb --json");
  command->callback([arguments] {
    // Enough for one fragment, which is asked for once for each variant of its semantic graph.
    const Dataset data(arguments->folder, /*cache_bytes=*/size_t{16} << 20);
    data.verify();
    std::cout << describe_dataset(
        arguments->folder, arguments->no_audit ? std::nullopt : std::optional(audit(data)),
        arguments->no_audit ? std::vector<GraphSize>() : measure_graphs(data), arguments->json);
  });
}

}  // namespace magnet
