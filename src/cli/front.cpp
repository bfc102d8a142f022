// The program that users start. Loading LibTorch and MPI takes a second, so this one has neither.
// It runs the commands that need neither, and for the others becomes the whole program.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "base/program_files.h"
#include "base/stop.h"
#include "cli/program.h"
#include "cli/search_cache.h"
#include "cli/status.h"
#include "cli/stored_answers.h"
#include "dist/launcher.h"

namespace magnet {
namespace {

constexpr std::array<std::string_view, 3> kOwnCommands = {"graph", "preprocess", "inspect"};

// A signal that came before the whole program has its handlers would end the job unsaved.
void hold_signals_if_training(int argc, char** argv, char** /*environment*/) {
  if (argc > 1 && std::string_view(argv[1]) == "train") hold_stop_signals();
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kAtLoad = &hold_signals_if_training;

int become_whole_program(char** argv) {
  const std::filesystem::path whole = whole_program_beside_this();
  ::execv(whole.c_str(), argv);
  std::cerr << "magnet: cannot start " << whole.string() << ": " << std::strerror(errno)
            << ". That folder must stay beside this program.\n";
  return 1;
}

}  // namespace
}  // namespace magnet

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr is gone
  using namespace magnet;
  if (started_by_launcher()) return become_whole_program(argv);
  if (argc > 1 && std::ranges::count(kOwnCommands, argv[1]) > 0) return run_program(argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "status") {
    return run_program(argc, argv,
                       {.add_commands = [](CLI::App& app, World&) { add_status_command(app); }});
  }
  // If the text cannot be written, the whole program says so.
  const std::string_view answer = stored_answer({argv + 1, argv + argc});
  if (!answer.empty() && std::cout << answer << std::flush) return 0;
  if (argc > 1 && std::string_view(argv[1]) == "search" && answer_search_from_cache(argc, argv))
    return 0;
  return become_whole_program(argv);
}
