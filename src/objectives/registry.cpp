#include <map>

#include "base/error.h"
#include "base/listing.h"
#include "objectives/listed.h"

namespace magnet {

std::unique_ptr<ObjectiveConfig> choose_objective(const Settings& settings, std::string& name,
                                                  Schema& schema) {
  std::map<std::string, std::unique_ptr<ObjectiveConfig>> configs;
  std::map<std::string, Schema> keys;
  Schema::Words names;
  for (const auto& [listed, make] : kListedObjectives) {
    names.emplace_back(listed);
    (configs[listed] = make(listed))->declare(keys[listed]);
  }
  schema.text("loss.name", name, names);
  for (const Setting& setting : settings) {
    if (setting.key == "loss.name") schema.apply({setting});
  }

  for (const Setting& setting : settings) {
    Schema::Words owners = names;
    std::erase_if(owners, [&](const std::string& one) { return !keys[one].rules(setting.key); });
    if (owners.empty() || keys[name].rules(setting.key) != nullptr) continue;
    throw InputError("{}: {} goes with loss.name={}, and not with {}", setting.origin, setting.key,
                     listing(owners, "or"), name);
  }
  return std::move(configs.at(name));
}

}  // namespace magnet
