// The whole program, with LibTorch. See front.cpp for the one that users start.

#include <torch/headeronly/version.h>

#include "cli/commands.h"
#include "cli/program.h"
#include "cli/status.h"
#include "runtime/gpu.h"
#include "runtime/out_of_memory.h"
#include "scan/index.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr is gone
  using namespace magnet;
  const bool is_doctor = argc > 1 && std::string_view(argv[1]) == "doctor";
  const auto launch = is_doctor ? doctor::take_launch_from_environment() : doctor::Launch();
  const auto add_commands = [&](CLI::App& app, World& world) {
    add_train_command(app, world);
    add_eval_command(app, world);
    add_embed_command(app, world);
    add_score_command(app, world);
    add_compare_command(app, world);
    add_scan_command(app, world);
    add_search_command(app, world);
    add_sweep_command(app, world);
    add_status_command(app);
    add_report_command(app, world);
    add_export_command(app, world);
    add_doctor_command(app, world, launch);
  };
  const std::string faiss = scan::faiss_version();
  return run_program(argc, argv,
                     {{"LibTorch " TORCH_VERSION, faiss.empty() ? "no Faiss" : "Faiss " + faiss,
                       built_with_cuda() ? "CUDA, NCCL" : "no CUDA, no NCCL"},
                      add_commands,
                      plain_message});
}
