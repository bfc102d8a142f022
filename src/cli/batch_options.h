#pragma once

// The options that `embed` and `score` share.

#include <CLI/CLI.hpp>

#include <filesystem>

#include "api/batches.h"
#include "cli/runtime_options.h"
#include "cli/source_options.h"

namespace magnet {

struct BatchArguments {
  std::filesystem::path model;
  std::filesystem::path out;
  BatchRequest request;
  SourceOptions source;
  CompilerOptions compiler;
  RuntimeOptions runtime;
  double timeout_seconds = Watchdog::kDefaultSeconds;
  bool json = false;
};

inline void add_batch_options(CLI::App& command, BatchArguments& arguments) {
  command.add_option("--model", arguments.model, "Instead of the model that ships");
  command.add_flag("--json", arguments.json, "Print JSON, and not CSV");
  command.add_option("--max-nodes", arguments.request.max_nodes, "Of a syntax tree that is read")
      ->check(CLI::Range(1, 1 << 30).description(""))
      ->capture_default_str();
  add_source_options(command, arguments.source.language, arguments.source.encoding,
                     arguments.compiler);
  add_scoring_options(command, arguments.runtime, arguments.request.scoring,
                      arguments.timeout_seconds);
}

}  // namespace magnet
