#include "sweep/plan.h"

#include <fmt/ranges.h>

#include "base/error.h"

namespace magnet::sweep {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

Json settings_to_json(const Settings& settings) {
  Json object = Json::object();
  for (const Setting& setting : settings) object[setting.key] = setting.value;
  return object;
}

}  // namespace

std::string settings_text(const Settings& settings) {
  std::vector<std::string> words;
  for (const Setting& setting : settings) words.push_back(setting.key + "=" + setting.value);
  return fmt::to_string(fmt::join(words, " "));
}

Settings Plan::settings(size_t candidate, size_t rung) const {
  Settings all = base;
  const Settings& varied = candidates[candidate].settings;
  all.insert(all.end(), varied.begin(), varied.end());
  if (!halving.rungs.empty()) {
    all.push_back({"train.max_steps", std::to_string(halving.rungs[rung]), "halving.rungs"});
  }
  // The sweep never reads these scores, so only a finished model is worth the time.
  if (rung + 1 < rungs()) all.push_back({"eval.final_splits", "", "halving"});
  return all;
}

std::string Plan::metric_title() const {
  if (metric == "f1") return "F1";
  return metric == "map_at_r" ? "MAP@R" : "AP";
}

std::string Plan::describe(size_t candidate) const {
  const Candidate& one = candidates[candidate];
  const std::string settings = settings_text(one.settings);
  return one.variant + (one.variant.empty() || settings.empty() ? "" : ": ") + settings;
}

std::vector<std::string> differences(const Plan& earlier, const Plan& now) {
  std::map<std::string, std::pair<std::string, std::string>> both;
  for (const Plan* plan : {&earlier, &now}) {
    for (const auto& entry : plan->definition) both[entry.first] = {"not set", "not set"};
  }
  for (const auto& [key, value] : earlier.definition) both[key].first = value;
  for (const auto& [key, value] : now.definition) both[key].second = value;

  std::vector<std::string> lines;
  for (const auto& [key, values] : both) {
    if (values.first == values.second) continue;
    lines.push_back(fmt::format("{} was {} and is now {}", key, values.first, values.second));
  }
  return lines;
}

std::string plan_to_text(const Plan& plan) {
  Json candidates = Json::array();
  for (const Candidate& candidate : plan.candidates) {
    candidates.push_back({{"variant", candidate.variant},
                          {"settings", settings_to_json(candidate.settings)},
                          {"values", candidate.values}});
  }
  const Json json = {{"format", kFormat},
                     {"definition", plan.definition},
                     {"base", settings_to_json(plan.base)},
                     {"keys", plan.keys},
                     {"seeds", plan.seeds},
                     {"rungs", plan.halving.rungs},
                     {"factor", plan.halving.factor},
                     {"ranks", plan.ranks},
                     {"metric", plan.metric},
                     {"candidates", candidates}};
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Plan plan_from_text(const std::string& text, const std::string& origin) {
  const auto settings_in = [&](const Json& object) {
    Settings settings;
    for (const auto& [key, value] : object.items()) settings.push_back({key, value, origin});
    return settings;
  };
  try {
    const Json json = Json::parse(text);
    if (json.at("format") != kFormat) {
      throw InputError("{} has format {}, and this magnet reads format {}", origin,
                       json.at("format").dump(), kFormat);
    }
    Plan plan{.base = settings_in(json.at("base")),
              .keys = json.at("keys"),
              .candidates = {},
              .seeds = json.at("seeds"),
              .halving = {json.at("rungs"), json.at("factor")},
              .ranks = json.at("ranks"),
              .metric = json.value("metric", "f1"),
              .definition = json.at("definition")};
    bool is_whole = !plan.seeds.empty() && plan.halving.factor > 1;
    for (const Json& candidate : json.at("candidates")) {
      const Json& values = candidate.at("values");
      is_whole = is_whole && values.size() == plan.keys.size();
      plan.candidates.push_back({candidate.at("variant"), settings_in(candidate.at("settings")),
                                 std::vector<nlohmann::json>(values.begin(), values.end())});
    }
    if (!is_whole || plan.candidates.empty()) throw InputError("{} is damaged", origin);
    return plan;
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged, or not a sweep's plan: {}", origin, error.what());
  }
}

}  // namespace magnet::sweep
