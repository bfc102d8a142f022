#include "data/preprocess.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <memory>
#include <thread>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/source_options.h"
#include "data/description.h"

namespace magnet {
namespace {

using Words = std::vector<std::string>;

struct PreprocessArguments {
  PreprocessOptions options;
  Words pairs;
  Words fragments;
  Words languages;
  Words classes;
  Words max_pairs;
  Words clone_share;
  size_t threads = 0;
  bool no_pairs = false;
  bool json = false;
  bool check = false;
};

std::pair<std::string, std::string> name_and_value(std::string_view option,
                                                   const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
    throw InputError("{} takes the name of a split, '=' and a value, not {:?}", option, word);
  }
  return {word.substr(0, equals), word.substr(equals + 1)};
}

// Each word is VALUE, for every split, or NAME=VALUE.
template <class Number>
std::map<std::string, Number> numbers_by_split(std::string_view option, const Words& words) {
  constexpr bool kWhole = std::is_integral_v<Number>;
  std::map<std::string, Number> numbers;
  for (const std::string& word : words) {
    const auto [split, text] = word.find('=') == std::string::npos ? std::pair(kEverySplit, word)
                                                                   : name_and_value(option, word);
    Number& number = numbers[split] = std::numeric_limits<Number>::max();
    if (kWhole && text == "all") continue;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw InputError("{} takes {}, not {:?}", option,
                       kWhole ? "a whole number or `all`" : "a number from 0 to 1", text);
    }
  }
  return numbers;
}

// A launcher may have bound this rank to cores of its own; otherwise the local ranks share them.
size_t cores_for_rank(const World& world) {
  const size_t machine = std::max(1U, std::thread::hardware_concurrency());
  cpu_set_t allowed;
  const size_t usable =
      ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : machine;
  return std::clamp<size_t>(machine / world.local_size(), 1, usable);
}

// A job that makes the source may make these too, so they need not exist before it does.
void check_named_files(const PreprocessOptions& options) {
  if (!std::filesystem::exists(options.source)) return;
  const auto require = [](std::string_view option, const std::filesystem::path& file) {
    if (!std::filesystem::exists(file))
      throw InputError("{}: there is no {}", option, file.string());
  };
  for (const auto& named : options.splits.pair_files) require("--pairs", named.second);
  for (const auto& named : options.splits.fragment_files) require("--fragments", named.second);
  if (!options.class_file.empty()) require("--class-file", options.class_file);
}

void run_preprocess(const PreprocessArguments& arguments, World& world) {
  PreprocessOptions options = arguments.options;
  SplitOptions& splits = options.splits;
  for (const std::string& word : arguments.pairs) {
    splits.pair_files.emplace_back(name_and_value("--pairs", word));
  }
  for (const std::string& word : arguments.fragments) {
    splits.fragment_files.emplace_back(name_and_value("--fragments", word));
  }
  for (const std::string& name : arguments.languages) {
    options.only_languages.push_back(
        static_cast<Language>(std::ranges::find(kLanguageNames, name) - kLanguageNames.begin()));
  }
  for (const std::string& word : arguments.classes) {
    splits.classes.push_back(name_and_value("--classes", word));
  }
  splits.max_pairs = numbers_by_split<uint64_t>("--max-pairs", arguments.max_pairs);
  if (arguments.no_pairs && !splits.max_pairs.emplace(kEverySplit, 0).second) {
    throw InputError("with --no-pairs, --max-pairs needs the name of a split, as in valid=5000");
  }
  splits.clone_share = numbers_by_split<double>("--clone-share", arguments.clone_share);
  options.threads = arguments.threads > 0 ? arguments.threads : cores_for_rank(world);
  if (arguments.check) {
    check_named_files(options);
    return;
  }

  preprocess(options, world.communicator());
  if (world.communicator().rank() == 0) {
    std::cout << describe_dataset(options.out, std::nullopt, {}, arguments.json);
  }
}

}  // namespace

void add_preprocess_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<PreprocessArguments>();
  PreprocessOptions& options = arguments->options;
  CLI::App* command = app.add_subcommand(
      "preprocess", "Turn code, with or without labels, into a data set of graphs");
  const auto add_repeatable = [&](const char* name, Words& words, const char* form,
                                  const char* help) {
    command->add_option(name, words, help)->type_name(form)->allow_extra_args(false);
  };
  const CLI::Range limit(size_t{1}, size_t{1} << 30);

  command->add_option("SOURCE", options.source, "A folder in a layout of docs/data.md")->required();
  command->add_option("--out", options.out, "The data set's folder")->required();
  command->add_option("--format", options.layout, "The layout; by default the files tell")
      ->check(CLI::IsMember(layout_names()));
  add_source_options(*command, options.language, options.encoding, options.compiler);
  command
      ->add_option("--languages", arguments->languages,
                   "Read only the files of these, such as java,cpp")
      ->check(CLI::IsMember(Words(kLanguageNames.begin(), kLanguageNames.end())))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--language");
  add_choice<Semantic>(*command, "--semantic", options.graphs.semantic, kSemanticNames,
                       "SEED's graph: auto, the default, keeps fragments that can have none");
  add_repeatable("--pairs", arguments->pairs, "NAME=FILE", "Add or replace a split");
  add_repeatable("--fragments", arguments->fragments, "NAME=FILE",
                 "The same, with a list of ids and perhaps their classes");
  command->add_flag("--no-pairs", arguments->no_pairs, "Keep each split's fragments, and no pairs");
  command->add_flag("--skip-unknown", options.splits.skip_unknown,
                    "Count and leave out rows that name an id with no fragment");
  command->add_flag("--include-internal", options.include_internal,
                    "Keep the clones that BigCloneEval's database marks as internal");
  add_choice<SplitBy>(*command, "--split-by", options.splits.by, kSplitByNames,
                      "By default as given, or by fragment if the source has no splits");
  command
      ->add_option_function<std::array<double, 3>>(
          "--shares", [&options](const auto& shares) { options.splits.shares = shares; },
          "Of train, valid and test; by default 0.6,0.2,0.2")
      ->delimiter(',')
      ->type_name("X,Y,Z");
  add_repeatable("--classes", arguments->classes, "NAME=LIST",
                 "The classes of a split, such as train=1-15,20");
  command->add_flag("--overlap", options.splits.overlap, "Let several splits name one class");
  command->add_option("--class-file", options.class_file, "A table of ids and their classes");
  add_repeatable("--max-pairs", arguments->max_pairs, "[NAME=]N",
                 "Sample each split, or one, down to N pairs; `all` lifts the limit");
  add_repeatable("--clone-share", arguments->clone_share, "[NAME=]X",
                 "Sample each split, or one, so that this share of it is clones");
  command->add_option("--seed", options.splits.seed, "Of the split and the samples")
      ->capture_default_str();
  command->add_option("--max-bytes", options.graphs.max_source_bytes, "Skip longer fragments")
      ->check(limit.description(""))
      ->capture_default_str();
  command->add_option("--max-nodes", options.graphs.max_ast_nodes, "Skip larger syntax trees")
      ->check(limit.description(""))
      ->capture_default_str();
  command->add_option("--max-edges", options.graphs.max_flow_edges, "Skip larger CFGs and DFGs")
      ->check(limit.description(""))
      ->capture_default_str();
  command->add_flag("--basic-blocks", options.graphs.basic_blocks,
                    "Make a CFG node of each basic block, not of each statement");
  command->add_flag("--rename-locals", options.graphs.rename_locals,
                    "Call parameters and local variables v1, v2 and so on");
  add_hide_names_option(*command, options.graphs.hide_names);
  CLI::App* tree = command->add_option_group("With --format tree");
  tree->add_option("--exclude", options.tree.excludes, "Pass over files and folders that match")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  tree->add_flag("--follow-links", options.tree.follow_links, "Follow links out of the tree");
  tree->add_option("--min-tokens", options.tree.min_tokens, "Leave out shorter functions")
      ->check(CLI::Range(0, 1 << 30).description(""))
      ->capture_default_str();
  command->add_option("--threads", arguments->threads, "On each rank; by default all its cores")
      ->check(CLI::Range(1, 4096));
  command->add_flag("--json", arguments->json, "Print the summary as one JSON object");
  command->add_flag("--check", arguments->check, "Only check the options; SOURCE is not read");
  command->footer("Example: magnet preprocess path/to/bcb --out data/bcb");
  command->callback([arguments, &world] { run_preprocess(*arguments, world); });
}

}  // namespace magnet
