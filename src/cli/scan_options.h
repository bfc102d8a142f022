#pragma once

// What `scan` and `search` share: the model, what to read, the cache, and a tree's own options.

#include <CLI/CLI.hpp>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/settings.h"
#include "base/stop.h"
#include "cli/runtime_options.h"
#include "cli/source_options.h"
#include "cli/watched.h"
#include "models/shipped_model.h"
#include "scan/cache.h"
#include "scan/options.h"
#include "scan/source_tree.h"

namespace magnet {

inline constexpr const char* kTreeOptionsFileName = ".magnet.yaml";

// A tree may be a stranger's, so its file cannot name a file to write, or follow links out of it.
inline constexpr auto kTreeOptionKeys = std::to_array<std::string_view>(
    {"model",     "no-model",       "exclude",        "read-all",  "encoding",        "min-tokens",
     "min-lines", "no-blocks",      "max-bytes",      "max-nodes", "neighbours",      "exact-up-to",
     "threshold", "weak-threshold", "cosine-slack",   "weakest",   "pairs-per-match", "top",
     "exit-code", "baseline",       "max-duplication"});

struct TreeArguments {
  scan::Options options;
  std::filesystem::path options_file;
  double timeout_seconds = Watchdog::kDefaultSeconds;
  bool no_model = false;
  bool no_cache = false;
  bool has_shipped_model = false;  // since none was named
};

template <class Number>
void add_count(CLI::App& command, const char* option, Number& count, int64_t least,
               const char* help) {
  command.add_option(option, count, help)
      ->check(CLI::Range(least, int64_t{1} << 30).description(""))
      ->capture_default_str();
}

inline void add_tree_options(CLI::App& command, TreeArguments& arguments) {
  scan::Options& options = arguments.options;
  CLI::Option* model = command.add_option("--model", options.model,
                                          "A file or a run, instead of the one that ships");
  command.add_flag("--no-model", arguments.no_model, "Go by syntax alone")->excludes(model);
  command.add_option(
      "--options", arguments.options_file,
      fmt::format("A file of options; by default the tree's {}", kTreeOptionsFileName));
  command
      .add_option("--exclude", options.excludes,
                  "A pattern for names or paths, such as '*Test.java'")
      ->allow_extra_args(false);
  command.add_flag("--read-all", options.read_all,
                   "Also what git ignores, generated files, and code that is marked");
  add_encoding_option(command, options.encoding);
  command.add_flag("--follow-links", options.follow_links, "Also those that lead out of the tree");
  add_count(command, "--min-tokens", options.min_tokens, 0, "Leave out shorter code");
  add_count(command, "--min-lines", options.min_lines, 0, "The same, with a statement to a line");
  add_count(command, "--max-bytes", options.max_bytes, 1, "Pass over larger files");
  add_count(command, "--max-nodes", options.max_nodes, 1, "Of larger functions, find only copies");
  CLI::Option* cache =
      command.add_option("--cache", options.cache, "A file; by default in ~/.cache/magnet/scans");
  command.add_flag("--no-cache", arguments.no_cache, "Neither read nor write one")->excludes(cache);
  add_scoring_options(command, options.runtime, options.scoring, arguments.timeout_seconds);
}

// The command line wins, but patterns to exclude add up.
inline void take_tree_option(CLI::App& command, scan::Options& options, const std::string& key,
                             const YAML::Node& value, const std::filesystem::path& folder) {
  if (std::ranges::count(kTreeOptionKeys, key) == 0) {
    throw InputError("{:?} is not an option that this file can hold", key);
  }
  if (key == "exclude" && value.IsSequence()) {
    for (const YAML::Node& pattern : value) options.excludes.push_back(pattern.as<std::string>());
    return;
  }
  if (!value.IsScalar()) throw InputError("{} needs one value", key);
  if (key == "exclude") return options.excludes.push_back(value.Scalar());
  CLI::Option* option = command.get_option_no_throw("--" + key);
  if (option == nullptr || option->count() > 0) return;
  const bool is_path = key == "model" || key == "baseline";
  option->add_result(is_path ? (folder / value.Scalar()).string() : value.Scalar());
  option->run_callback();
}

inline void read_tree_options(CLI::App& command, TreeArguments& arguments) {
  std::filesystem::path& file = arguments.options_file;
  if (file.empty()) {
    const std::filesystem::path usual = arguments.options.trees.at(0) / kTreeOptionsFileName;
    if (!is_regular_file(usual)) return;
    file = usual;
    log_info("taking options from {}", file.string());
  }
  int line = 0;
  const auto refusal = [&](std::string_view cause) {
    return InputError("{}:{}: {}", file.string(), line + 1, cause);
  };
  const std::string text = read_yaml_text(file);
  try {
    const YAML::Node document = YAML::Load(text);
    if (!document.IsNull() && !document.IsMap()) throw InputError("expected `key: value` lines");
    std::vector<std::string> keys;
    for (const auto& entry : document) {
      line = entry.first.Mark().line;
      const auto key = entry.first.as<std::string>();
      if (std::ranges::count(keys, key) > 0) throw InputError("{} is already set", key);
      keys.push_back(key);
      take_tree_option(command, arguments.options, key, entry.second, file.parent_path());
    }
  } catch (const YAML::Exception& fault) {
    line = std::max(line, fault.mark.line);
    throw refusal(fault.msg);
  } catch (const std::runtime_error& fault) {
    throw refusal(fault.what());
  }
}

// After the trees are known. `model` is one that was named other than by --model.
inline void settle_tree_arguments(CLI::App& command, TreeArguments& arguments,
                                  const std::filesystem::path& model = {}) {
  scan::Options& options = arguments.options;
  scan::check_trees(options.trees);
  if (!model.empty()) options.model = model;
  if (!model.empty() && arguments.no_model) {
    throw InputError("{} is a model, and --no-model asks for none", model.string());
  }
  // The command line's choice of a model, or of none, stands against both keys of the file.
  const std::pair asked(options.model, arguments.no_model);
  read_tree_options(command, arguments);
  if (!asked.first.empty() || asked.second) std::tie(options.model, arguments.no_model) = asked;
  if (arguments.no_model) {
    options.model.clear();
  } else if (options.model.empty()) {
    options.model = shipped_model();
    arguments.has_shipped_model = true;
  }
  if (options.cache.empty() && !arguments.no_cache) {
    options.cache = scan::usual_cache_file(options.trees);
  }
  scan::check_cache_file(options.cache);
}

// Does work that saves the cache at a stop signal, and then ends the command. A collective.
template <class Work>
auto stoppably(World& world, const TreeArguments& arguments, Work work) {
  const scan::Options& options = arguments.options;
  if (!options.cache.empty()) catch_stop_signals();
  const std::filesystem::path shared = arguments.has_shipped_model ? "" : options.model;
  try {
    auto result = watched(world, shared, arguments.timeout_seconds, work);
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
    return result;
  } catch (const Stopped& stop) {
    log_info("{}; the cache has the work so far, and the same command goes on", stop.what());
    throw CLI::RuntimeError(Stopped::kExitStatus);
  }
}

}  // namespace magnet
