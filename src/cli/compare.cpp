#include "scan/compare.h"

#include <iostream>

#include "api/default_model.h"
#include "base/json_line.h"
#include "base/printable.h"
#include "cli/commands.h"
#include "cli/runtime_options.h"
#include "cli/source_options.h"
#include "data/sources/text.h"
#include "graphs/front_end.h"

namespace magnet {
namespace {

struct CompareArguments {
  std::filesystem::path model;
  std::vector<std::string> places;  // after the model, if that comes first
  SourceOptions source;
  std::optional<double> threshold;
  CompilerOptions compiler;
  RuntimeOptions runtime;
  bool attention = false;
  bool json = false;
};

void print_comparison_json(const scan::Comparison& comparison, double threshold, bool attention) {
  nlohmann::ordered_json json = {{"score", comparison.score},
                                 {"clone", comparison.clone},
                                 {"type", name_of(comparison.type)},
                                 {"threshold", threshold},
                                 {"warnings", comparison.warnings}};
  for (size_t side = 0; attention && side < 2; ++side) {
    auto& list = json["attention"][side == 0 ? "a" : "b"] = nlohmann::ordered_json::array();
    for (const auto& [from, to, weight] : comparison.attention[side]) {
      list.push_back({{"line", from}, {"attends_to", to}, {"weight", weight}});
    }
  }
  std::cout << json_line(json);
}

void print_attention(const std::vector<scan::Attended>& attention, const scan::Snippet& own,
                     const scan::Snippet& other) {
  static constexpr size_t kCodeColumns = 44;
  const auto liner = [](const scan::Snippet& snippet) {
    return [&snippet, lines = split_lines(snippet.code)](uint32_t line) {
      const size_t at = line - 1;
      const bool has_text = at < lines.size() && front_end(snippet.language).has_source();
      return fmt::format("{0:>5}  {1:{2}.{2}}", line, has_text ? printable(trim(lines[at])) : "",
                         kCodeColumns);
    };
  };
  const auto own_line = liner(own), other_line = liner(other);
  std::cout << fmt::format("\n{} attends to {}\n", printable(own.name), printable(other.name));
  for (const auto& [from, to, weight] : attention) {
    std::cout << fmt::format("{} -> {} {:.2f}\n", own_line(from), other_line(to), weight);
  }
}

void run_compare(CompareArguments& arguments, World& world) {
  if (arguments.places.size() == 3) {
    if (!arguments.model.empty()) throw InputError("name the model once: first, or with --model");
    arguments.model = arguments.places.front();
    arguments.places.erase(arguments.places.begin());
  }
  const std::filesystem::path model_path = model_or_default(arguments.model);
  const std::array snippets = {scan::read_snippet(arguments.places[0], arguments.source),
                               scan::read_snippet(arguments.places[1], arguments.source)};
  LoadedModel model(ModelFile(model_path), world, arguments.runtime);
  model.threshold = arguments.threshold.value_or(model.threshold);
  const scan::Comparison comparison =
      scan::compare(model, snippets, Compiler(arguments.compiler), arguments.attention);
  if (arguments.json)
    return print_comparison_json(comparison, model.threshold, arguments.attention);
  std::cout << fmt::format("{}: score {:.4f} against the threshold {:.4f}; by their syntax, {}\n",
                           comparison.clone ? "clones" : "not clones", comparison.score,
                           model.threshold, name_of(comparison.type));
  if (!arguments.attention) return;
  print_attention(comparison.attention[0], snippets[0], snippets[1]);
  print_attention(comparison.attention[1], snippets[1], snippets[0]);
}

}  // namespace

void add_compare_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<CompareArguments>();
  CLI::App* command = app.add_subcommand("compare", "Score two files or functions");
  command
      ->add_option("places", arguments->places,
                   "[MODEL] A B, where A and B are FILE, or a function as FILE:NAME or FILE:LINE")
      ->expected(2, 3)
      ->required();
  command->add_option("--model", arguments->model, "Instead of the model that ships");
  command->add_flag("--attention", arguments->attention, "Show which lines attend to which");
  add_threshold(*command, "--threshold", arguments->threshold, "Instead of the model's own");
  command->add_flag("--json", arguments->json, "Print JSON");
  add_source_options(*command, arguments->source.language, arguments->source.encoding,
                     arguments->compiler);
  add_runtime_options(*command, arguments->runtime);
  command->footer("Example: magnet compare runs/bcb Io.java:copy Files.java:120 --attention");
  command->callback([arguments, &world] { run_compare(*arguments, world); });
}

}  // namespace magnet
