#include <fmt/ranges.h>

#include <cstdio>
#include <exception>
#include <iostream>
#include <optional>

#include "base/error.h"
#include "cli/commands.h"
#include "graphs/semantic/llvm_reader.h"

#ifdef MAGNET_TORCH
#include <torch/headeronly/version.h>

#include "runtime/gpu.h"
#include "runtime/out_of_memory.h"
#include "scan/index.h"
#endif

namespace magnet {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

std::string describe_build() {
  const auto optional = [](std::string_view name, const std::string& version) {
    return version.empty() ? fmt::format("no {}", name) : fmt::format("{} {}", name, version);
  };
  std::vector<std::string> features = {"MPI", "HDF5", optional("LLVM", llvm_version())};
#ifdef MAGNET_TORCH
  features.insert(features.end(),
                  {optional("LibTorch", TORCH_VERSION), optional("Faiss", scan::faiss_version()),
                   built_with_cuda() ? "CUDA, NCCL" : "no CUDA, no NCCL"});
#else
  features.push_back(optional("LibTorch", ""));
#endif
  return fmt::format("magnet {}\nfeatures: {}", MAGNET_VERSION, fmt::join(features, ", "));
}

std::string message_of(const std::exception& error) {
#ifdef MAGNET_TORCH
  return plain_message(error);
#else
  return error.what();
#endif
}

// Returns the exit status. The world is made in `place`, where it outlives an exception.
int run(std::optional<World>& place, int argc, char** argv) {
#ifdef MAGNET_TORCH
  const bool is_doctor = argc > 1 && std::string_view(argv[1]) == "doctor";
  const auto launch = is_doctor ? doctor::take_launch_from_environment() : doctor::Launch();
#endif
  World& world = place.emplace();
  // Every rank runs the command, and the first speaks for all.
  if (world.communicator().rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) {
    throw std::runtime_error("cannot open /dev/null");
  }
  CLI::App app("Trains code-clone detectors, evaluates them, and searches code with them.",
               "magnet");
  app.set_version_flag("--version", describe_build);
  app.footer(
      "Example: magnet preprocess bcb --out data && magnet train configs/fast.yaml data=data "
      "out=run");
  app.require_subcommand(1);
  add_graph_command(app);
  add_preprocess_command(app, world);
  add_inspect_command(app);
#ifdef MAGNET_TORCH
  add_train_command(app, world);
  add_eval_command(app, world);
  add_compare_command(app, world);
  add_scan_command(app, world);
  add_search_command(app, world);
  add_sweep_command(app, world);
  add_report_command(app, world);
  add_doctor_command(app, world, launch);
#endif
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
}  // namespace magnet

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr is gone
  using namespace magnet;
  std::optional<World> world;
  try {
    const int status = run(world, argc, argv);
    world->finish();
    return status;
  } catch (const std::exception& error) {
    const int status = dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
    if (world) {
      world->fail(message_of(error), status);
    } else {
      std::cerr << "magnet: " << message_of(error) << '\n';
    }
    return status;
  }
}
