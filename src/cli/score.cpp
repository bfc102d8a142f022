#include <cmath>
#include <iostream>
#include <utility>

#include "api/default_model.h"
#include "api/pair_list.h"
#include "base/csv.h"
#include "base/json_line.h"
#include "base/log.h"
#include "cli/batch_options.h"
#include "cli/commands.h"
#include "cli/watched.h"
#include "eval/score_files.h"

namespace magnet {
namespace {

struct ScoreArguments : BatchArguments {
  std::filesystem::path list;
  std::filesystem::path data;
  std::filesystem::path root;
  std::optional<double> threshold;
};

struct ScoredList {
  PairList list;
  std::vector<float> scores = {};  // NaN for none
  double threshold = 0;

  nlohmann::ordered_json row(size_t i) const {
    nlohmann::ordered_json json = {{"a", list.names[list.pairs[i].a]},
                                   {"b", list.names[list.pairs[i].b]},
                                   {"score", nullptr},
                                   {"verdict", nullptr}};
    if (std::isnan(scores[i])) return json;
    json["score"] = as_printed(scores[i]);
    json["verdict"] = is_reported(scores[i], threshold) ? 1 : 0;
    return json;
  }
};

ScoredList score_list(const ScoreArguments& arguments, World& world) {
  ScoredList scored{read_pair_list(arguments.list)};
  const LoadedModel model(ModelFile(arguments.model), world, arguments.runtime);
  scored.threshold = arguments.threshold.value_or(model.threshold);
  scored.scores = arguments.data.empty()
                      ? score_listed_places(model, Compiler(arguments.compiler), scored.list,
                                            arguments.root, arguments.source, arguments.request)
                      : score_listed_ids(model, scored.list, arguments.data, arguments.request);
  return scored;
}

void write_score_table(std::ostream& file, const ScoredList& scored) {
  file << "a,b,score,verdict\n";
  for (size_t i = 0; i < scored.scores.size(); ++i) file << csv_line(scored.row(i));
}

void print_scores_json(const ScoredList& scored) {
  std::cout << "[\n";
  for (size_t i = 0; i < scored.scores.size(); ++i) {
    std::string line = json_line(scored.row(i));
    if (i + 1 < scored.scores.size()) line.insert(line.size() - 1, ",");
    std::cout << line;
  }
  std::cout << "]\n";
}

void run_score(ScoreArguments& arguments, World& world) {
  const std::filesystem::path named =
      std::exchange(arguments.model, model_or_default(arguments.model));
  require_place_for(arguments.out,
                    {arguments.list, arguments.model, arguments.model / kModelFileName,
                     arguments.data / "manifest.json"});
  const ScoredList scored = watched(world, named, arguments.timeout_seconds,
                                    [&] { return score_list(arguments, world); });
  if (world.communicator().rank() != 0) return;
  const auto missing = std::ranges::count_if(scored.scores, [](float s) { return std::isnan(s); });
  if (missing > 0) log_warning("{} of the {} pairs have no score", missing, scored.scores.size());
  if (!arguments.out.empty())
    write_atomically(arguments.out, [&](std::ostream& file) { write_score_table(file, scored); });
  if (arguments.json) return print_scores_json(scored);
  if (arguments.out.empty()) write_score_table(std::cout, scored);
}

}  // namespace

void add_score_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<ScoreArguments>();
  CLI::App* command = app.add_subcommand("score", "Score a list of pairs that has no labels");
  command
      ->add_option("pairs", arguments->list,
                   "A table whose columns a and b hold FILE, FILE:NAME or FILE:LINE")
      ->required();
  CLI::Option* root =
      command->add_option("--root", arguments->root, "The folder from which those paths start");
  command->add_option("--data", arguments->data, "The columns hold ids of this data set instead")
      ->excludes(root);
  command->add_option("--out", arguments->out, "Write the CSV to this file");
  add_threshold(*command, "--threshold", arguments->threshold, "Instead of the model's own");
  command->add_flag("--keep-going", arguments->request.skip_unreadable,
                    "Give no score to a pair whose code is missing or cannot be read");
  add_batch_options(*command, *arguments);
  command->footer("Example: magnet score pairs.csv --model runs/bcb --root src --out scores.csv");
  command->callback([arguments, &world] { run_score(*arguments, world); });
}

}  // namespace magnet
