#include "train/config.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/log.h"

namespace magnet {

void MixOptions::declare(Schema& schema) {
  schema.paths("mix.data", data).may_change(Change::in_sweep);
  schema.reals("mix.weights", weights, {.low = 1e-3, .high = 1e3});
}

void StartOptions::declare(Schema& schema) {
  schema.text("train.init_from", init_from);
  schema.flag("train.extend_vocabulary", extend_vocabulary);
}

void LoopOptions::declare(Schema& schema) {
  using enum Change;
  schema.text("train.split", split);
  schema.integer("train.epochs", epochs, 0, 1'000'000).may_change(on_resume);
  schema.integer("train.max_steps", max_steps, 0).may_change(on_resume);
  schema.integer("train.batch_size", batch_size, 1, 1 << 20);
  schema.integer("train.accumulate", accumulate, 1, 1 << 12);
  schema.integer("train.log_every", log_every, 1).may_change(on_resume);
  schema.integer("train.prefetch", prefetch, 0, 64).may_change(in_sweep);
  schema.integer("train.cache_mb", cache_mb, 1).may_change(in_sweep);
  schema.integer("train.pass_nodes", pass_nodes, 0, 1 << 24).may_change(in_sweep);
  schema.integer("train.activation_mb", activation_mb, 0).may_change(in_sweep);
  schema.integer("train.resident_mb", resident_mb, 0, 8192).may_change(in_sweep);
}

void ValidationOptions::declare(Schema& schema) {
  using enum Change;
  schema.text("eval.split", split);
  schema.text("eval.metric", metric, {"auto", "f1", "average_precision", "map_at_r"});
  schema.integer("eval.every_steps", every_steps, 0).may_change(on_resume);
  schema.flag("eval.every_epoch", every_epoch).may_change(on_resume);
  schema.integer("eval.patience", patience, 0).may_change(on_resume);
  schema.list("eval.final_splits", final_splits).may_change(on_resume);
}

void CheckpointOptions::declare(Schema& schema) {
  using enum Change;
  schema.integer("checkpoint.every_steps", every_steps, 0).may_change(on_resume);
  schema.real("checkpoint.every_minutes", every_minutes, kNotNegative).may_change(on_resume);
  schema.integer("checkpoint.keep", keep, 1).may_change(on_resume);
}

void FaultOptions::declare(Schema& schema) {
  schema.real("train.timeout_seconds", timeout_seconds, {.low = Watchdog::kLeastSeconds})
      .may_change(Change::in_sweep);
  schema.integer("train.max_skipped_steps", max_skipped_steps, 0).may_change(Change::on_resume);
}

RuntimeOptions in_trainable_precision(RuntimeOptions options, const ModelConfig& model) {
  if (model.trains_in_bf16() || options.precision == "fp64") return options;
  if (options.precision == "bf16") {
    log_warning("this model's gradients would be far off in bf16, so it trains in fp32");
  }
  options.precision = "fp32";
  return options;
}

TrainConfig::TrainConfig(const Settings& settings, Unchecked /*tag*/)
    : model(choose_model(settings)) {
  schema.text("data", data).may_change(Change::in_sweep);
  schema.text("out", out).may_change(Change::in_sweep);
  schema.integer("seed", seed, 0, std::numeric_limits<int64_t>::max());
  mix.declare(schema);
  model->declare(schema);
  objective = choose_objective(settings, loss_name, schema);
  objective->declare(schema);
  optimizer.declare(schema);
  schedule.declare(schema);
  loop.declare(schema);
  start.declare(schema);
  runtime.declare(schema);
  faults.declare(schema);
  validation.declare(schema);
  scoring.declare(schema);
  analysis.declare(schema);
  checkpoint.declare(schema);

  schema.apply(settings);
  model->resolve();
}

TrainConfig::TrainConfig(const Settings& settings) : TrainConfig(settings, Unchecked{}) {
  objective->check(*model, loop.batch_size * loop.accumulate);
  optimizer.check();
  if (!model->has_embedding() && (analysis.rerank > 0 || validation.metric == "map_at_r")) {
    throw InputError(
        "this model has no embedding, so eval.rerank must be 0 and eval.metric cannot be map_at_r");
  }
  if (!mix.weights.empty() && mix.weights.size() != mix.data.size() + 1) {
    throw InputError(
        "mix.weights has {} number(s), and needs {}: one for data, then one for each of mix.data",
        mix.weights.size(), mix.data.size() + 1);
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
  // A run from before a key existed behaved as its default does. The defaults of its model and of
  // its loss need not go together.
  const TrainConfig defaults(
      parse_overrides({"model.name=" + earlier.at("model.name").get<std::string>(),
                       "loss.name=" + earlier.at("loss.name").get<std::string>()}),
      Unchecked{});
  nlohmann::json was = defaults.schema.values();
  was.update(earlier);
  const auto recipe_of = [&](const nlohmann::json& values) {
    nlohmann::json recipe;
    for (const auto& [key, value] : values.items()) {
      const KeyRules* rules = schema.rules(key);
      if (rules == nullptr || !rules->allows(Change::on_resume)) recipe[key] = value;
    }
    return recipe;
  };
  const std::string differences = list_differences(recipe_of(was), recipe_of(schema.values()));
  if (!differences.empty()) {
    throw OtherRun("{} holds a run with other settings. Restore them, or choose another out={}",
                   out, differences);
  }
}

}  // namespace magnet
