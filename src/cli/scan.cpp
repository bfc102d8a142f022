#include "scan/scan.h"

#include <cmath>
#include <iostream>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/runtime_options.h"
#include "cli/source_options.h"
#include "cli/watched.h"
#include "eval/loaded_model.h"
#include "report/scan_page.h"
#include "scan/output.h"
#include "scan/source_tree.h"

namespace magnet {
namespace {

constexpr size_t kGroupsInText = 20;
constexpr size_t kGroupsInPage = 200;

struct ScanArguments {
  scan::Options options;
  std::filesystem::path sarif, csv, html;
  std::optional<size_t> top;
  double timeout_seconds = Watchdog::kDefaultSeconds;
  int exit_code = 0;
  bool no_cache = false;
  bool json = false;
};

void check_scan_outputs(const ScanArguments& arguments) {
  std::vector in_use = {arguments.options.model, arguments.options.model / kModelFileName,
                        arguments.options.cache};
  for (const std::filesystem::path& file : {arguments.sarif, arguments.csv, arguments.html}) {
    require_place_for(file, in_use);
    if (language_of(file))
      throw InputError("cannot write {}: that name is for code", file.string());
    in_use.push_back(file);
  }
}

void run_scan(ScanArguments& arguments, World& world) {
  scan::Options& options = arguments.options;
  if (std::isnan(options.cosine_slack)) throw InputError("--cosine-slack must be a number");
  scan::check_trees(options.trees);
  if (options.cache.empty() && !arguments.no_cache)
    options.cache = scan::usual_cache_file(options.trees);
  scan::check_cache_file(options.cache);
  check_scan_outputs(arguments);
  const scan::Result result = watched(world, options.model, arguments.timeout_seconds,
                                      [&] { return scan::scan_trees(options, world); });
  if (arguments.exit_code != 0 && result.inventory.scanned.empty()) {
    throw InputError("no {} file was read, so the check of --exit-code cannot pass",
                     source_language_titles());
  }
  if (arguments.exit_code != 0 && !result.why_only_copies.empty()) {
    throw InputError("the check of --exit-code cannot pass, since {}", result.why_only_copies);
  }
  if (world.communicator().rank() != 0) return;

  if (arguments.json) {
    scan::print_json(std::cout, result);
  } else {
    scan::print_text(std::cout, result, arguments.top.value_or(kGroupsInText));
  }
  if (!arguments.sarif.empty()) {
    write_atomically(arguments.sarif, [&](std::ostream& out) { scan::print_sarif(out, result); });
  }
  if (!arguments.csv.empty()) {
    write_atomically(arguments.csv, [&](std::ostream& out) { scan::print_csv(out, result); });
  }
  if (!arguments.html.empty()) {
    write_atomically(arguments.html,
                     report::scan_page(result, arguments.top.value_or(kGroupsInPage)).to_html());
  }
  if (arguments.exit_code != 0 && !result.findings.pairs.empty()) {
    throw CLI::RuntimeError(arguments.exit_code);
  }
}

template <class Number>
void add_count(CLI::App& command, const char* option, Number& count, int64_t least,
               const char* help) {
  command.add_option(option, count, help)
      ->check(CLI::Range(least, int64_t{1} << 30).description(""))
      ->capture_default_str();
}

void add_search_options(CLI::App& command, scan::Options& options) {
  command
      .add_option("--exclude", options.excludes,
                  "A pattern for names or paths, such as '*Test.java'")
      ->allow_extra_args(false);
  add_encoding_option(command, options.encoding);
  command.add_flag("--follow-links", options.follow_links, "Also those that lead out of the tree");
  add_count(command, "--min-tokens", options.min_tokens, 0, "Leave out shorter functions");
  add_count(command, "--min-lines", options.min_lines, 0, "The same, with a statement to a line");
  command.add_flag("!--no-blocks", options.blocks, "Compare only whole functions");
  add_count(command, "--max-bytes", options.max_bytes, 1, "Pass over larger files");
  add_count(command, "--max-nodes", options.max_nodes, 1, "Of larger functions, find only copies");
  add_count(command, "--neighbours", options.neighbours, 1, "Candidates for each function");
  add_count(command, "--exact-up-to", options.exact_up_to, 0,
            "Among more functions, search an index");
  add_threshold(command, "--threshold", options.threshold,
                "For VST3 and ST3; by default the model's own, or plain signs of a copy");
  add_threshold(command, "--weak-threshold", options.weak_threshold,
                "For MT3 and T4; by default far stricter");
  command
      .add_option("--cosine-slack", options.cosine_slack,
                  "Score MT3 and T4 only if their embeddings come so close to that; 2 scores all")
      ->check(CLI::Range(0.0, 2.0).description(""))
      ->capture_default_str();
  add_choice<CloneType>(command, "--weakest", options.weakest, kCloneTypeNames,
                        "The last type to report");
  add_count(command, "--pairs-per-match", options.pairs_per_match, 1,
            "Past so many among the same copies, list a pair or two for each function");
}

}  // namespace

void add_scan_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<ScanArguments>();
  scan::Options& options = arguments->options;
  CLI::App* command = app.add_subcommand("scan", "Find clones in a source tree, or between two");
  command->add_option("model", options.model, "A model file or a run folder")->required();
  command
      ->add_option("trees", options.trees,
                   fmt::format("A folder of {}, and perhaps a second", source_language_titles()))
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->required();
  command->add_flag("--json", arguments->json, "Print all findings as JSON");
  command->add_option("--sarif", arguments->sarif, "Write SARIF 2.1.0 to this file");
  command->add_option("--csv", arguments->csv, "Write BigCloneEval's eight fields to this file");
  command->add_option("--html", arguments->html,
                      "Write a page with code side by side to this file");
  command
      ->add_option("--top", arguments->top,
                   fmt::format("Groups to show; by default {} as text and {} in the page",
                               kGroupsInText, kGroupsInPage))
      ->check(CLI::Range(0, 1 << 30).description(""));
  command->add_option("--exit-code", arguments->exit_code, "The exit status if any clone is found")
      ->check(CLI::Range(0, 125));
  add_search_options(*command, options);
  CLI::Option* cache =
      command->add_option("--cache", options.cache, "A file; by default in ~/.cache/magnet/scans");
  command->add_flag("--no-cache", arguments->no_cache, "Neither read nor write one")
      ->excludes(cache);
  add_scoring_options(*command, options.runtime, options.scoring, arguments->timeout_seconds);
  command->footer("Example: magnet scan runs/bcb src --exclude test --html clones.html");
  command->callback([arguments, &world] { run_scan(*arguments, world); });
}

}  // namespace magnet
