#include "cli/search_command.h"

#include <iostream>

#include "base/json_line.h"
#include "scan/output.h"

namespace magnet {
namespace {

void print_hits_json(const std::vector<scan::Hit>& hits, const scan::Result& read) {
  using Json = nlohmann::ordered_json;
  Json matches = Json::array();
  for (const auto& [function, score] : hits) {
    matches.push_back({{"file", function->file->path},
                       {"start", function->stretch.start},
                       {"end", function->stretch.end},
                       {"name", function->name},
                       {"score", score}});
  }
  std::cout << json_line({{"matches", std::move(matches)},
                          {"compared", read.compared},
                          {"model", read.model.empty() ? Json() : Json(read.model)},
                          {"warnings", read.warnings}});
}

void run_search(CLI::App& command, SearchArguments& arguments, const Searcher& search) {
  scan::Options& options = arguments.options;
  options.trees = {arguments.tree};
  settle_tree_arguments(command, arguments);
  SourceOptions source;
  source.encoding = options.encoding;
  const scan::Snippet query = scan::read_snippet(arguments.query, source);
  if (!query.warning.empty()) log_warning("{}", query.warning);
  scan::Result read;
  const std::vector<scan::Hit> hits = search(query, arguments, read);
  if (arguments.json) return print_hits_json(hits, read);
  for (const auto& [function, score] : hits) {
    std::cout << fmt::format("{:.3f}  {}\n", score, describe_place(read, *function));
  }
  std::cout << fmt::format("{} function(s) were compared.{}\n", read.compared,
                           describe_left_out(read.inventory.left_out));
}

}  // namespace

void add_search_command(CLI::App& app, const Searcher& search) {
  const auto arguments = std::make_shared<SearchArguments>();
  CLI::App* command = app.add_subcommand("search", "Find the functions that are most like one");
  command->add_option("query", arguments->query, "FILE, or a function as FILE:NAME or FILE:LINE")
      ->required();
  command->add_option("tree", arguments->tree, "The folder to search")->required();
  command->add_flag("--json", arguments->json, "Print JSON");
  add_count(*command, "--top", arguments->top, 0, "Functions to show");
  add_tree_options(*command, *arguments);
  command->footer("Example: magnet search src/Io.java:copy src");
  command->callback([command, arguments, search] { run_search(*command, *arguments, search); });
}

}  // namespace magnet
