#include "cli/program.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <iostream>
#include <optional>

#include "base/error.h"
#include "cli/commands.h"
#include "graphs/semantic/llvm_reader.h"

namespace magnet {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

std::string describe_build(const TorchParts& torch) {
  const std::string llvm = llvm_version().empty() ? "no LLVM" : "LLVM " + llvm_version();
  return fmt::format("magnet {}\nfeatures: MPI, HDF5, {}, {}", MAGNET_VERSION, llvm,
                     fmt::join(torch.features, ", "));
}

// CLI11 would say only that a subcommand is required.
void refuse_unknown_command(const CLI::App& app, std::string_view word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  throw InputError("{:?} is not a command. The commands are {}", word, fmt::join(names, ", "));
}

// Returns the exit status. The world is made in `place`, where it outlives an exception.
int run(std::optional<World>& place, int argc, char** argv, const TorchParts& torch) {
  World& world = place.emplace();
  // Every rank runs the command, and the first speaks for all.
  if (world.communicator().rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) {
    throw std::runtime_error("cannot open /dev/null");
  }
  CLI::App app("Trains code-clone detectors, evaluates them, and searches code with them.",
               "magnet");
  app.set_version_flag("--version", describe_build(torch));
  app.footer(
      "Example: magnet preprocess bcb --out data && magnet train configs/fast.yaml data=data "
      "out=run");
  app.require_subcommand(1);
  add_graph_command(app);
  add_preprocess_command(app, world);
  add_inspect_command(app);
  torch.add_commands(app, world);
  if (argc > 1) refuse_unknown_command(app, argv[1]);
  int status = 0;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
  } catch (const CLI::RuntimeError& ending) {
    status = ending.get_exit_code();
  } catch (const CLI::ParseError& error) {
    throw InputError("{}\nRun with --help for the usage.", error.what());
  }
  if (!std::cout.flush() || std::fflush(stdout) != 0) {
    throw std::runtime_error("cannot write to standard output");
  }
  return status;
}

}  // namespace

int run_program(int argc, char** argv, const TorchParts& torch) {
  std::optional<World> world;
  try {
    const int status = run(world, argc, argv, torch);
    world->finish();
    return status;
  } catch (const std::exception& error) {
    const int status = dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
    if (world) {
      world->fail(torch.message_of(error), status);
    } else {
      std::cerr << "magnet: " << torch.message_of(error) << '\n';
    }
    return status;
  }
}

}  // namespace magnet
