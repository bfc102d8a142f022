#include <map>

#include "models/bag.h"
#include "models/general/config.h"
#include "models/magnet.h"
#include "models/model_config.h"
#include "models/seed.h"

namespace magnet {

std::unique_ptr<ModelConfig> choose_model(const Settings& settings) {
  const std::map<std::string, std::unique_ptr<ModelConfig> (*)()> architectures = {
      {"bag", make_bag_config},
      {"general", make_general_config},
      {"magnet", make_magnet_config},
      {"seed", make_seed_config},
  };
  Schema::Words names;
  for (const auto& entry : architectures) names.push_back(entry.first);

  std::string name = "magnet";
  Schema schema;
  schema.text("model.name", name, names);
  for (const Setting& setting : settings) {
    if (setting.key == "model.name") schema.apply({setting});
  }
  return architectures.at(name)();
}

}  // namespace magnet
