#include "eval/evaluate.h"

#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "eval/scoring.h"
#include "models/model_file.h"

namespace magnet {
namespace {

// Found out before the scoring, which can take hours.
void require_place_for(const std::filesystem::path& file,
                       const std::vector<std::filesystem::path>& in_use) {
  namespace fs = std::filesystem;
  if (file.empty()) return;
  for (const fs::path& other : in_use) {
    if (other.empty() ||
        fs::weakly_canonical(fs::absolute(file)) != fs::weakly_canonical(fs::absolute(other)))
      continue;
    throw InputError("cannot write {}: this command already uses that file", file.string());
  }
  if (!fs::is_directory(fs::absolute(file).parent_path())) {
    throw InputError("cannot write {}: its folder does not exist", file.string());
  }
  if (fs::exists(file) && !fs::is_regular_file(file)) {
    throw InputError("cannot write {}: it is not a regular file", file.string());
  }
}

}  // namespace

void require_both_labels(const SplitInfo& split) {
  if (split.clones == 0 || split.clones == split.pairs) {
    throw InputError("split {} cannot choose a threshold: {} of its {} pairs are clones",
                     split.name, split.clones, split.pairs);
  }
}

Report evaluate(EvalRequest request, World& world) {
  const ModelFile file(request.model);
  const Dataset data(request.data);
  const SplitInfo& split = data.split(request.split);
  if (request.tune_on == request.split) {
    throw InputError("split {} cannot choose the threshold by which it is judged", split.name);
  }
  if (!request.tune_on.empty()) require_both_labels(data.split(request.tune_on));
  if (request.threshold && std::isnan(*request.threshold))
    throw InputError("the threshold must be a number");
  std::vector<std::filesystem::path> in_use = {file.path(), request.data / "manifest.json"};
  require_place_for(request.predictions, in_use);
  in_use.push_back(request.predictions);
  require_place_for(request.scores, in_use);

  // A model that was validated in full precision gives the same figures again.
  const Decision decision = file.decision();
  if (request.runtime.precision == "auto" && decision.precision != "bf16") {
    request.runtime.precision = "fp32";
  }
  const Runtime runtime(world, request.runtime);
  const Detector detector = file.load(runtime.placement());
  const Packer packer(data, detector.vocabulary, detector.config->inputs());
  const auto score = [&](const std::string& name) {
    return score_split(*detector.model, packer, name, runtime, request.scoring);
  };

  const double threshold = request.tune_on.empty() ? request.threshold.value_or(decision.threshold)
                                                   : best_threshold(score(request.tune_on));
  const Stopwatch scoring;
  const ScoredPairs scored = score(request.split);
  log_info("scored {} pairs at {:.1f} pairs/s ({})", split.pairs,
           static_cast<double>(split.pairs) / scoring.seconds(), runtime.describe());
  runtime.finish_collectives();
  if (runtime.is_first()) {
    if (!request.predictions.empty())
      write_predictions(request.predictions, data, scored, threshold);
    if (!request.scores.empty()) write_scores(request.scores, data, scored);
  }
  return {split.name, measure(scored, threshold), split.lost_pairs};
}

}  // namespace magnet
