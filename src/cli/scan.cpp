#include "scan/scan.h"

#include <cmath>
#include <iostream>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/scan_options.h"
#include "models/model_file.h"
#include "report/scan_page.h"
#include "scan/output.h"

namespace magnet {
namespace {

constexpr size_t kGroupsInText = 20;
constexpr size_t kGroupsInPage = 200;
constexpr int kTooMuchDuplication = 3;  // unless --exit-code names another status

struct ScanArguments : TreeArguments {
  std::vector<std::filesystem::path> folders;  // the trees, perhaps after a model
  std::filesystem::path sarif, csv, html, new_baseline;
  std::optional<double> max_duplication;
  std::optional<size_t> top;
  int exit_code = 0;
  bool json = false;
};

// A run that has saved no model yet must not pass for a tree without clones.
bool names_a_model(const std::filesystem::path& path) {
  std::error_code unknown;
  return is_regular_file(path, unknown) || exists(path / kModelFileName, unknown) ||
         (exists(path / "config.yaml", unknown) && exists(path / "metrics.jsonl", unknown));
}

// Returns the model that stands before the trees, if one does.
std::filesystem::path split_folders(ScanArguments& arguments) {
  const std::vector<std::filesystem::path>& folders = arguments.folders;
  const bool starts_with_model =
      folders.size() == 3 || (folders.size() == 2 && names_a_model(folders[0]));
  if (starts_with_model && !arguments.options.model.empty()) {
    throw InputError("both {} and --model name a model: leave one out", folders[0].string());
  }
  arguments.options.trees.assign(folders.begin() + (starts_with_model ? 1 : 0), folders.end());
  return starts_with_model ? folders[0] : "";
}

void check_scan_outputs(const ScanArguments& arguments) {
  std::vector in_use = {arguments.options.model, arguments.options.model / kModelFileName,
                        arguments.options.cache, arguments.options_file,
                        arguments.options.baseline};
  for (const std::filesystem::path& file :
       {arguments.sarif, arguments.csv, arguments.html, arguments.new_baseline}) {
    require_place_for(file, in_use);
    if (language_of(file))
      throw InputError("cannot write {}: that name is for code", file.string());
    in_use.push_back(file);
  }
  scan::Baseline::check_place(arguments.new_baseline);
}

// A check must not pass because the scan could not look.
void check_that_gate_can_judge(const ScanArguments& arguments, const scan::Result& result) {
  if (arguments.exit_code == 0 && !arguments.max_duplication) return;
  const char* option = arguments.exit_code != 0 ? "--exit-code" : "--max-duplication";
  if (result.inventory.scanned.empty()) {
    throw InputError("no {} file was read, so the check of {} cannot pass",
                     source_language_titles(), option);
  }
  if (!result.why_only_copies.empty()) {
    throw InputError("the check of {} cannot pass, since {}", option, result.why_only_copies);
  }
}

int status_of_gate(const ScanArguments& arguments, const scan::Result& result) {
  const double share = result.duplication.total.share();
  if (arguments.max_duplication && share > *arguments.max_duplication) {
    log_info("the share of duplicated lines is {:.4f}, and --max-duplication allows {}", share,
             *arguments.max_duplication);
    return arguments.exit_code != 0 ? arguments.exit_code : kTooMuchDuplication;
  }
  // A limit allows some clones, but a baseline still allows no new one.
  const bool allows_clones = arguments.max_duplication && !result.known_pairs;
  return allows_clones || result.findings.pairs.empty() ? 0 : arguments.exit_code;
}

void add_gate_options(CLI::App& command, ScanArguments& arguments) {
  command
      .add_option("--exit-code", arguments.exit_code,
                  "The exit status if any clone is found, or any new one")
      ->check(CLI::Range(0, 125));
  command.add_option("--baseline", arguments.options.baseline,
                     "Report only the clones that this file lacks");
  command.add_option("--write-baseline", arguments.new_baseline,
                     "Record today's clones in this file, and check nothing");
  const auto set_limit = [&arguments](double share) {
    if (!(share >= 0 && share <= 1)) {
      throw CLI::ValidationError("--max-duplication", "must be a share from 0 to 1, such as 0.05");
    }
    arguments.max_duplication = share;
  };
  command.add_option_function<double>("--max-duplication", set_limit,
                                      "Fail above this share of duplicated lines, from 0 to 1");
}

// The model would find clones that were always there, and a gate would take them for new.
void follow_baseline_without_model(ScanArguments& arguments) {
  scan::Options& options = arguments.options;
  if (!arguments.has_shipped_model || options.threshold || options.weak_threshold ||
      options.baseline.empty() || scan::Baseline::read(options.baseline).was_made_with_model()) {
    return;
  }
  log_info("{} was written without a model, so this scan uses none", options.baseline.string());
  options.model.clear();
}

void run_scan(CLI::App& command, ScanArguments& arguments, World& world) {
  scan::Options& options = arguments.options;
  settle_tree_arguments(command, arguments, split_folders(arguments));
  if (std::isnan(options.cosine_slack)) throw InputError("--cosine-slack must be a number");
  if (options.model.empty() && (options.threshold || options.weak_threshold)) {
    throw InputError("a threshold is for a model's scores, and --no-model asks for none");
  }
  options.makes_baseline = !arguments.new_baseline.empty();
  if (options.makes_baseline) options.baseline.clear();
  check_scan_outputs(arguments);
  follow_baseline_without_model(arguments);
  const scan::Result result =
      stoppably(world, arguments, [&] { return scan::scan_trees(options, world); });
  check_that_gate_can_judge(arguments, result);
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
                     report::scan_page(result, arguments.top.value_or(kGroupsInPage)));
  }
  if (result.todays_baseline) {
    write_atomically(arguments.new_baseline, result.todays_baseline->to_text());
    log_info("wrote the baseline {}", arguments.new_baseline.string());
  } else if (const int status = status_of_gate(arguments, result)) {
    throw CLI::RuntimeError(status);
  }
}

void add_matching_options(CLI::App& command, scan::Options& options) {
  command.add_flag_callback(
      "--no-blocks", [&options] { options.blocks = false; }, "Compare only whole functions");
  add_count(command, "--neighbours", options.neighbours, 1, "Candidates for each function");
  add_count(command, "--exact-up-to", options.exact_up_to, 0,
            "Among more functions, search an index");
  add_threshold(command, "--threshold", options.threshold,
                "For VST3 and ST3; by default the model's own, or plain signs of a copy");
  add_threshold(command, "--weak-threshold", options.weak_threshold,
                "For MT3 and T4, instead of the stricter default rules");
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
  command
      ->add_option(
          "trees", arguments->folders,
          fmt::format("A folder of {}, and perhaps a second. A model may stand before them",
                      source_language_titles()))
      ->expected(1, 3)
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
  add_gate_options(*command, *arguments);
  add_matching_options(*command, options);
  add_tree_options(*command, *arguments);
  command->footer("Example: magnet scan src --exclude test --html clones.html");
  command->callback([command, arguments, &world] { run_scan(*command, *arguments, world); });
}

}  // namespace magnet
