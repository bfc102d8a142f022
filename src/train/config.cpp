#include "train/config.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/log.h"

namespace magnet {
namespace {

bool shapes_the_result(std::string_view key) {
  constexpr std::array kPrefixes = {"seed",
                                    "model.",
                                    "loss.",
                                    "optimizer.",
                                    "schedule.",
                                    "eval.split",
                                    "train.split",
                                    "train.init_from",
                                    "train.batch_size",
                                    "train.accumulate",
                                    "train.sampler",
                                    "train.block_fragments"};
  return std::ranges::any_of(kPrefixes, [&](const char* start) { return key.starts_with(start); });
}

nlohmann::json recipe_of(const nlohmann::json& values) {
  nlohmann::json recipe;
  for (const auto& [key, value] : values.items()) {
    if (shapes_the_result(key)) recipe[key] = value;
  }
  return recipe;
}

}  // namespace

void OptimizerOptions::declare(Schema& schema) {
  schema.real("optimizer.learning_rate", learning_rate, kPositive);
  schema.real("optimizer.beta1", beta1, kShareBelowOne);
  schema.real("optimizer.beta2", beta2, kShareBelowOne);
  schema.real("optimizer.epsilon", epsilon, {.low = 1e-30});  // not zero in fp32
  schema.real("optimizer.clip_norm", clip_norm, kNotNegative);
}

void LoopOptions::declare(Schema& schema) {
  schema.text("train.split", split);
  schema.integer("train.epochs", epochs, 0, 1'000'000);
  schema.integer("train.max_steps", max_steps, 0);
  schema.integer("train.batch_size", batch_size, 1, 1 << 20);
  schema.integer("train.accumulate", accumulate, 1, 1 << 12);
  schema.integer("train.log_every", log_every, 1);
  schema.integer("train.prefetch", prefetch, 0, 64);
  schema.integer("train.cache_mb", cache_mb, 1);
  batches.declare(schema);
}

void ValidationOptions::declare(Schema& schema) {
  schema.text("eval.split", split);
  schema.integer("eval.every_steps", every_steps, 0);
  schema.flag("eval.every_epoch", every_epoch);
  schema.integer("eval.patience", patience, 0);
  schema.list("eval.final_splits", final_splits);
}

void CheckpointOptions::declare(Schema& schema) {
  schema.integer("checkpoint.every_steps", every_steps, 0);
  schema.real("checkpoint.every_minutes", every_minutes, kNotNegative);
  schema.integer("checkpoint.keep", keep, 1);
}

void FaultOptions::declare(Schema& schema) {
  schema.real("train.timeout_seconds", timeout_seconds, {.low = Watchdog::kLeastSeconds});
  schema.integer("train.max_skipped_steps", max_skipped_steps, 0);
}

RuntimeOptions in_trainable_precision(RuntimeOptions options, const ModelConfig& model) {
  if (model.trains_in_bf16() || options.precision == "fp64") return options;
  if (options.precision == "bf16") {
    log_warning("this model's gradients would be far off in bf16, so it trains in fp32");
  }
  options.precision = "fp32";
  return options;
}

TrainConfig::TrainConfig(const Settings& settings) : model(choose_model(settings)) {
  schema.text("data", data);
  schema.text("out", out);
  schema.integer("seed", seed, 0, std::numeric_limits<int64_t>::max());
  model->declare(schema);
  loss.declare(schema);
  optimizer.declare(schema);
  schedule.declare(schema);
  loop.declare(schema);
  schema.text("train.init_from", init_from);
  runtime.declare(schema);
  faults.declare(schema);
  validation.declare(schema);
  scoring.declare(schema);
  analysis.declare(schema);
  checkpoint.declare(schema);

  schema.apply(settings);
  model->resolve();
  loss.check();
  if (!model->has_embedding() && (loss.embedding_weight > 0 || analysis.rerank > 0)) {
    throw InputError(
        "this model has no embedding, so loss.embedding_weight and eval.rerank must be 0");
  }
  if (!validation.every_epoch && schedule.plateau_factor < 1) {
    throw InputError(
        "the plateau schedule needs eval.every_epoch=true; schedule.plateau_factor=1 turns it off");
  }
  if (data.empty()) throw InputError("add data=FOLDER, a data set that `magnet preprocess` wrote");
  if (out.empty()) throw InputError("add out=FOLDER, the folder for this run");
  if (loop.epochs == 0 && loop.max_steps == 0) {
    throw InputError("train.epochs and train.max_steps are both 0, so training would never end");
  }
  for (const std::string& chooser : {loop.split, validation.split}) {
    if (std::ranges::count(validation.final_splits, chooser) == 0) continue;
    throw InputError(
        "split {} shapes the model (train.split, eval.split), so it cannot also judge it "
        "(eval.final_splits)",
        chooser);
  }
}

void TrainConfig::require_same_recipe(const nlohmann::json& earlier) const {
  // A run from before a key existed behaved as its default does.
  const std::string name = earlier.at("model.name");
  const TrainConfig defaults(parse_overrides({"data=any", "out=any", "model.name=" + name}));
  nlohmann::json was = recipe_of(defaults.schema.values());
  was.update(recipe_of(earlier));
  nlohmann::json now = recipe_of(schema.values());
  if (was["train.sampler"] == "random" || now["train.sampler"] == "random") {
    now["train.block_fragments"] = was["train.block_fragments"];
  }
  const std::string differences = list_differences(was, now);
  if (!differences.empty()) {
    throw InputError("{} holds a run with other settings. Restore them, or choose another out={}",
                     out, differences);
  }
}

}  // namespace magnet
