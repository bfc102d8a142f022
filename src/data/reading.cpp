#include "data/reading.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace magnet {

std::string Reading::to_json() const {
  std::vector<std::string_view> names;
  names.reserve(languages.size());
  for (const Language language : languages) {
    names.push_back(kLanguageNames[static_cast<size_t>(language)]);
  }
  const nlohmann::json json = {{"languages", names},
                               {"basic_blocks", basic_blocks},
                               {"rename_locals", rename_locals},
                               {"hide_names", hide_names}};
  return json.dump();
}

Reading Reading::from_json(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  Reading reading{{},
                  json.value("basic_blocks", false),
                  json.value("rename_locals", false),
                  json.value("hide_names", false)};
  // The first format of data sets has no such list, and holds Java alone.
  const auto names = json.value("languages", std::vector<std::string>{"java"});
  for (size_t i = 0; i < kLanguageNames.size(); ++i) {
    if (std::ranges::count(names, kLanguageNames[i]) > 0) {
      reading.languages.push_back(static_cast<Language>(i));
    }
  }
  return reading;
}

}  // namespace magnet
