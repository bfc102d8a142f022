// The part of plan.h that knows the trainer's keys, and so needs LibTorch.

#include <fmt/ranges.h>

#include "base/log.h"
#include "sweep/plan.h"
#include "sweep/space.h"
#include "train/config.h"
#include "train/inheritance.h"

namespace magnet::sweep {
namespace {

template <class Item>
std::string list_text(const std::vector<Item>& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::map<std::string, std::string> define(const SweepFile& file, const Settings& base) {
  std::map<std::string, std::string> definition;
  const TrainConfig any(parse_overrides({"data=any", "out=any"}));
  for (const Setting& setting : base) {
    const KeyRules* rules = any.schema.rules(setting.key);
    if (rules == nullptr || !rules->allows(Change::in_sweep))
      definition[setting.key] = setting.value;
  }
  for (const Variant& variant : file.variants) {
    definition["variants." + variant.name] = "{" + settings_text(variant.settings) + "}";
  }
  for (const Dimension& one : file.grid) definition["grid." + one.key] = list_text(one.choices);
  for (const Dimension& one : file.random) {
    definition["random." + one.key] =
        one.distribution + " " +
        (one.choices.empty() ? list_text(std::vector{one.low, one.high}) : list_text(one.choices));
  }
  definition["samples"] = std::to_string(file.samples);
  definition["sample_seed"] = std::to_string(file.sample_seed);
  definition["seeds"] = list_text(file.seeds);
  definition["ranks"] = std::to_string(file.ranks);
  definition["halving.rungs"] = list_text(file.halving.rungs);
  definition["halving.factor"] = std::to_string(file.halving.factor);
  return definition;
}

}  // namespace

Settings Plan::inherited_settings(size_t candidate, size_t rung) const {
  return inherit_model(settings(candidate, rung), keys).settings;
}

Plan make_plan(const SweepFile& file, const Settings& overrides) {
  Plan plan{.base = file.base,
            .keys = varied_keys(file),
            .candidates = {},
            .seeds = file.seeds,
            .halving = file.halving,
            .ranks = file.ranks,
            .definition = {}};
  for (const Setting& setting : overrides) {
    const std::string& key = setting.key;
    const bool varied = std::ranges::count(file.grid, key, &Dimension::key) > 0 ||
                        std::ranges::count(file.random, key, &Dimension::key) > 0 ||
                        (key == "seed" && !file.seeds.empty()) ||
                        (key == "train.max_steps" && !file.halving.rungs.empty());
    if (varied)
      log_warning("{}={} has no effect: {} varies that key", key, setting.value, file.path);
    plan.base.push_back(setting);
  }
  for (Variant& point : expand_space(file)) {
    plan.candidates.push_back({std::move(point.name), std::move(point.settings), {}});
  }
  plan.definition = define(file, plan.base);
  return plan;
}

}  // namespace magnet::sweep
