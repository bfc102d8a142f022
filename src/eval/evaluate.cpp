#include "eval/evaluate.h"

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "data/reading_differences.h"
#include "eval/class_pairs.h"
#include "eval/judge.h"
#include "eval/loaded_model.h"
#include "eval/score_files.h"

namespace magnet {
namespace {

SplitRoles choose_roles(const EvalRequest& request, const Provenance& model, const Dataset& data) {
  const bool is_own_data = model.data_fingerprint == data.fingerprint();
  const std::string training = is_own_data ? model.training_split : "train";
  const std::string tuning = is_own_data ? model.validation_split : "valid";
  SplitRoles roles{request.train_split, request.tune_on};
  if (!roles.training.empty()) data.split(roles.training);
  if (roles.training.empty() && data.has_split(training)) {
    roles.training = training;
    if (!is_own_data && !request.analysis.brief)
      log_warning("twins are sought in this data set's train, which may not be what the model saw");
  }
  if (roles.tuning.empty() && request.split != tuning && data.has_split(tuning) &&
      can_choose_threshold(data, tuning)) {
    roles.tuning = tuning;
  }
  if (roles.tuning.empty() && request.analysis.clone_share > 0) {
    throw InputError("--clone-share needs another split to choose its threshold: add --tune-on");
  }
  return roles;
}

}  // namespace

Report evaluate(const EvalRequest& request, World& world) {
  const ModelFile file(request.model);
  Dataset data(request.data);
  data.require(file.config()->inputs().views);
  const SplitInfo& split = data.split(request.split);
  if (request.tune_on == request.split) {
    throw InputError("split {} cannot choose the threshold by which it is judged", split.name);
  }
  if (!request.tune_on.empty()) require_both_labels(data, request.tune_on);
  if (const double share = request.analysis.clone_share; !(share >= 0 && share < 1))
    throw InputError("--clone-share must lie between 0 and 1, such as 0.137");
  if ((request.analysis.rerank > 0 || !request.embeddings.empty()) &&
      !file.config()->has_embedding()) {
    throw InputError("{} needs a model with an embedding, and this one has none",
                     request.embeddings.empty() ? "--rerank" : "--embeddings");
  }
  const SplitRoles roles = choose_roles(request, file.provenance(), data);
  std::vector<std::filesystem::path> in_use = {file.path(), request.data / "manifest.json"};
  for (const auto& output :
       {request.details, request.predictions, request.scores, request.embeddings}) {
    require_place_for(output, in_use);
    in_use.push_back(output);
  }

  const LoadedModel loaded(file, world, request.runtime);
  const Runtime& runtime = loaded.runtime;
  const Detector& detector = loaded.detector;
  warn_of_other_reading(file.provenance().reading, file.path().string(), data.reading(),
                        request.data.string(), "the figures may suffer");
  if (request.analysis.rerank > 0 && !detector.model->matches())
    log_warning("this model scores a pair by its embeddings, so --rerank changes nothing");
  const Packer packer(data, detector.vocabulary, detector.config->inputs());
  Judge judge(*detector.model, packer, runtime, request.scoring, request.analysis, roles);

  const double threshold = request.tune_on.empty() ? request.threshold.value_or(loaded.threshold)
                                                   : best_threshold(judge.scores(request.tune_on));
  Report report = judge.report(split.name, threshold);
  const ScoredPairs& scored = judge.scores(split.name);
  const Embeddings* embeddings =
      request.embeddings.empty() ? nullptr : &judge.embeddings(split.name);
  runtime.finish_collectives();
  if (runtime.is_first()) {
    if (!request.details.empty()) write_details(request.details, data, scored, threshold);
    if (!request.predictions.empty())
      write_predictions(request.predictions, data, scored, threshold);
    if (!request.scores.empty()) write_scores(request.scores, data, scored);
    if (embeddings != nullptr) write_embeddings(request.embeddings, data, *embeddings);
  }
  return report;
}

}  // namespace magnet
