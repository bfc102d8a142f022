#include "train/final_results.h"

#include "base/files.h"
#include "base/log.h"
#include "dist/activity.h"
#include "eval/analysis.h"
#include "eval/judge.h"

namespace magnet {

std::vector<Report> judge_best_model(const Run& run) {
  using Json = nlohmann::ordered_json;
  run.runtime.host().barrier();
  const ModelFile file(run.folder.path());
  const Decision decision = file.decision();
  const Detector best = file.load(run.runtime.placement());
  log_info("{} holds the model of step {}", file.path().string(), decision.step);

  const TrainConfig& config = run.config;
  const Dataset& data = run.packer.data();
  Judge judge(*best.model, run.packer, run.runtime, config.scoring, config.analysis,
              {config.loop.split,
               has_labels(data, config.validation.split) ? config.validation.split : ""});
  std::vector<Report> reports;
  Json mistakes = Json::object();
  for (const std::string& split : config.validation.final_splits) {
    if (!has_labels(data, split)) continue;
    interruptibly(run.runtime.host(), [&] {
      reports.push_back(judge.report(split, decision.threshold));
      if (run.runtime.is_first() && !config.analysis.brief)
        mistakes[split] = worst_mistakes(judge.scores(split), decision.threshold, data);
    });
  }
  run.runtime.finish_collectives();
  if (!run.runtime.is_first()) return reports;
  run.folder.confirm_claim();
  write_atomically(run.folder.path() / kMistakesFileName,
                   mistakes.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  write_atomically(run.folder.path() / kResultsFileName, reports_to_json(reports).dump(2) + "\n");
  return reports;
}

}  // namespace magnet
