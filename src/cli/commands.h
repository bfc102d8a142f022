#pragma once

#include <CLI/CLI.hpp>

#include "dist/world.h"
#include "doctor/launch.h"

namespace magnet {

// Each adds one subcommand, whose callback does the work. A callback that has printed its
// result and yet must not exit with 0 throws CLI::RuntimeError(status).
void add_graph_command(CLI::App& app);
void add_preprocess_command(CLI::App& app, World& world);
void add_inspect_command(CLI::App& app);
void add_train_command(CLI::App& app, World& world);
void add_eval_command(CLI::App& app, World& world);
void add_export_command(CLI::App& app, World& world);
void add_embed_command(CLI::App& app, World& world);
void add_score_command(CLI::App& app, World& world);
void add_compare_command(CLI::App& app, World& world);
void add_scan_command(CLI::App& app, World& world);
void add_search_command(CLI::App& app, World& world);
void add_sweep_command(CLI::App& app, World& world);
void add_report_command(CLI::App& app, World& world);
void add_doctor_command(CLI::App& app, World& world, const doctor::Launch& launch);

}  // namespace magnet
