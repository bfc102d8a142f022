#pragma once

// The options that say where a saved model runs, which `eval`, `compare` and `scan` share.

#include <CLI/CLI.hpp>

#include <optional>

#include "dist/watchdog.h"
#include "eval/options.h"
#include "runtime/options.h"

namespace magnet {

inline CLI::Option* add_threshold(CLI::App& command, const char* option,
                                  std::optional<double>& threshold, const char* help) {
  const auto set = [&threshold, option](double value) {
    // NaN would pass a check for values outside the range.
    if (!(value >= -1 && value <= 1))
      throw CLI::ValidationError(option, "must be a number from -1 to 1");
    threshold = value;
  };
  return command.add_option_function<double>(option, set, help);
}

inline void add_runtime_options(CLI::App& command, RuntimeOptions& runtime) {
  command.option_defaults()->always_capture_default();
  command.add_option("--device", runtime.device)->check(CLI::IsMember(kDevices));
  command.add_option("--precision", runtime.precision, "auto follows the model's validation")
      ->check(CLI::IsMember(kPrecisions));
  command.add_option("--threads", runtime.threads, "Of each rank; 0 shares out the cores")
      ->check(CLI::Range(int64_t{0}, kMostThreads));
}

// Besides those, for work that ranks share.
inline void add_scoring_options(CLI::App& command, RuntimeOptions& runtime, ScoringOptions& scoring,
                                double& timeout_seconds) {
  add_runtime_options(command, runtime);
  command.add_option("--backend", runtime.backend)->check(CLI::IsMember(kBackends));
  command.add_flag("--share-gpus", runtime.share_gpus, "Let ranks of a Slurm job share a GPU");
  command.add_option("--group-attention", runtime.group_attention,
                     "On a GPU, attend over graphs of like size together");
  command.add_option("--batch-nodes", scoring.batch_nodes, "0 suits the device")
      ->check(CLI::Range(0, 1 << 24));
  command.add_option("--memory-mb", scoring.memory_mb, "For the encodings that a rank keeps")
      ->check(CLI::Range(1, 1 << 30));
  command.add_option("--timeout-seconds", timeout_seconds, "A stall ends the job within it")
      ->check(CLI::Range(Watchdog::kLeastSeconds, 1e9));
}

}  // namespace magnet
