#pragma once

#include <CLI/CLI.hpp>

#include "dist/world.h"

namespace magnet {

// Each adds one subcommand, whose callback does the work.
void add_graph_command(CLI::App& app);
void add_preprocess_command(CLI::App& app, World& world);
void add_inspect_command(CLI::App& app);
void add_train_command(CLI::App& app, World& world);
void add_eval_command(CLI::App& app, World& world);

}  // namespace magnet
