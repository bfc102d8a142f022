#include <nlohmann/json.hpp>

#include <iostream>

#include "cli/commands.h"
#include "cli/runtime_options.h"
#include "cli/watched.h"
#include "eval/evaluate.h"

namespace magnet {
namespace {

struct EvalArguments {
  EvalRequest request;
  double timeout_seconds = Watchdog::kDefaultSeconds;
  bool json = false;
};

}  // namespace

void add_eval_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<EvalArguments>();
  EvalRequest& request = arguments->request;
  CLI::App* command = app.add_subcommand("eval", "Report a saved model's recall by clone type");
  command->add_option("model", request.model, "A model file or a run folder")->required();
  command->add_option("--data", request.data, "A preprocessed data set")->required();
  command->add_option("--split", request.split)->capture_default_str();
  CLI::Option* threshold =
      add_threshold(*command, "--threshold", request.threshold, "Instead of the model's own");
  command->add_option("--tune-on", request.tune_on, "Choose the threshold on this other split")
      ->excludes(threshold);
  command->add_option("--clone-share", request.analysis.clone_share,
                      "Also give the figures as if this share of the pairs were clones");
  command->add_option("--train-split", request.train_split,
                      "In which twins are sought; by default the model's own");
  command->add_option("--queries", request.analysis.queries, "At most, for MAP@R")
      ->check(CLI::Range(1, 1 << 30))
      ->capture_default_str();
  command
      ->add_option("--rerank", request.analysis.rerank,
                   "Also give MAP@R with so many nearest reordered by the whole model")
      ->check(CLI::Range(int64_t{0}, kMostReranked));
  command->add_flag("--brief", request.analysis.brief,
                    "Leave out intervals, baselines, twins, retrieval and curves");
  command->add_option("--details", request.details,
                      "Write each pair's ids, label, type, score and verdict to this CSV file");
  command->add_option("--predictions", request.predictions, "Write id<TAB>id<TAB>0|1 to this file");
  command->add_option("--scores", request.scores, "Write id<TAB>id<TAB>score to this file");
  command->add_option("--embeddings", request.embeddings,
                      "Write each fragment's id and vector to this file");
  command->add_flag("--json", arguments->json, "Print the results as JSON");
  add_scoring_options(*command, request.runtime, request.scoring, arguments->timeout_seconds);
  command->footer("Example: magnet eval runs/bcb --data data/bcb --split test --json");
  command->callback([arguments, &world] {
    const Report report = watched(world, arguments->request.model, arguments->timeout_seconds,
                                  [&] { return evaluate(arguments->request, world); });
    std::cout << (arguments->json ? report.to_json().dump(2) + "\n" : report.to_text());
  });
}

}  // namespace magnet
