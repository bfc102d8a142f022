#include "train/inheritance.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "models/model_file.h"
#include "models/shipped_model.h"
#include "train/checkpoint_files.h"
#include "train/run_folder.h"

namespace magnet {
namespace {

bool is_model_key(const Setting& setting) {
  return setting.key.starts_with("model.");
}

// Empty if there is no such model, which training will report.
Settings handed_down(const std::filesystem::path& donor, const std::filesystem::path& out) {
  if (is_regular_file(out / kConfigFileName) && !checkpoint_steps(out).empty()) {
    Settings own = read_yaml_settings(out / kConfigFileName);
    std::erase_if(own, std::not_fn(is_model_key));
    return own;
  }
  std::error_code unreadable;
  if (!is_regular_file(donor, unreadable) && !is_regular_file(donor / kModelFileName, unreadable))
    return {};
  Schema schema;
  const auto config = ModelFile(donor).config();
  config->declare(schema);
  return settings_from_json(schema.values(), donor.string());
}

// A model's keys, with the values that it resolves `settings` to.
struct ModelKeys {
  explicit ModelKeys(const Settings& settings) : config(choose_model(settings)) {
    config->declare(schema);
    schema.apply(settings);
    config->resolve();
  }

  Inherit inheritance(const Setting& setting) const {
    const KeyRules* rules = schema.rules(setting.key);
    return rules == nullptr ? Inherit::never : rules->inheritance();
  }

  std::unique_ptr<ModelConfig> config;
  Schema schema;
};

nlohmann::json architecture_of(const Settings& settings) {
  Schema schema;
  const auto config = choose_model(settings);
  config->declare(schema);
  return {{"model.name", schema.values().at("model.name")}};
}

// The keys that the weights fix, with their values and those that `wanted` would give them.
std::pair<nlohmann::json, nlohmann::json> fixed_and_wanted(const Settings& given,
                                                           const Settings& wanted) {
  const ModelKeys donor(given);
  Settings both = given;
  std::ranges::copy_if(wanted, std::back_inserter(both), [&](const Setting& setting) {
    return donor.inheritance(setting) == Inherit::always;
  });
  if (architecture_of(given) != architecture_of(both))
    return {architecture_of(given), architecture_of(both)};
  return {donor.schema.values(), ModelKeys(both).schema.values()};
}

}  // namespace

std::filesystem::path donor_path(const std::string& init_from) {
  return init_from == "magnet:general" ? shipped_model() : std::filesystem::path(init_from);
}

InheritedSettings inherit_model(Settings settings, const Schema::Words& insisted) {
  const std::string origin = last_value(settings, "train.init_from");
  const Settings given =
      origin.empty() ? Settings() : handed_down(donor_path(origin), last_value(settings, "out"));
  if (given.empty()) return {std::move(settings), ""};

  const auto is_firm = [&](const Setting& setting) {
    return setting.origin == kCommandLine || std::ranges::count(insisted, setting.key) > 0;
  };
  Settings firm;
  std::ranges::copy_if(settings, std::back_inserter(firm), is_firm);
  if (const auto [fixed, wanted] = fixed_and_wanted(given, firm); fixed != wanted) {
    throw InputError(
        "train.init_from: the weights of {} have other shapes or another tokenisation than these "
        "settings ask for. Leave them out:{}",
        origin, list_differences(fixed, wanted));
  }

  InheritedSettings result;
  if (const auto [fixed, wanted] = fixed_and_wanted(given, settings); fixed != wanted) {
    result.overruled = fmt::format(
        "the model's shape and tokenisation come from {}, which overrules the config:{}", origin,
        list_differences(wanted, fixed));
  }
  const ModelKeys donor(given);
  std::ranges::copy_if(given, std::back_inserter(result.settings), [&](const Setting& setting) {
    return donor.inheritance(setting) != Inherit::never;
  });
  Settings named = given;
  named.insert(named.end(), settings.begin(), settings.end());
  const bool is_other_architecture = architecture_of(named) != architecture_of(given);
  std::ranges::copy_if(settings, std::back_inserter(result.settings), [&](const Setting& setting) {
    if (donor.inheritance(setting) == Inherit::always) return false;
    return !is_other_architecture || !is_model_key(setting) || is_firm(setting);
  });
  return result;
}

}  // namespace magnet
