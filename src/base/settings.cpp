#include "base/settings.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace magnet {
namespace {

// No key is this deep; the limit stops an alias that contains itself.
constexpr int kDeepestSection = 4;

std::string list_text(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

void flatten(const YAML::Node& section, const std::string& prefix, const std::string& file,
             int depth, Settings& settings) {
  for (const auto& entry : section) {
    Setting setting{prefix + entry.first.as<std::string>(), "",
                    fmt::format("{}:{}", file, entry.first.Mark().line + 1)};
    const YAML::Node& value = entry.second;
    if (value.IsMap()) {
      if (depth == kDeepestSection) throw InputError("{}: sections nest too deep", setting.origin);
      flatten(value, setting.key + ".", file, depth + 1, settings);
      continue;
    }
    const auto earlier = std::ranges::find(settings, setting.key, &Setting::key);
    if (earlier != settings.end()) {
      throw InputError("{}: {} is already set at {}", setting.origin, setting.key, earlier->origin);
    }
    setting.value =
        value.IsSequence() ? list_text(value.as<std::vector<std::string>>()) : value.Scalar();
    settings.push_back(std::move(setting));
  }
}

// The name of a character that stands where only a plain space may, or nothing.
std::string_view false_space_in(std::string_view line, bool in_brackets) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line[start] == '#') return {};
  if (!in_brackets && line.find('\t') < start) return "a tab";
  line.remove_prefix(start);
  const size_t value = line.find_first_not_of(' ', line.starts_with('-') ? 1 : line.find(':') + 1);
  const bool is_false = line.starts_with(kNoBreakSpace) ||
                        line.substr(std::min(value, line.size())).starts_with(kNoBreakSpace);
  return is_false ? "a non-breaking space" : "";
}

}  // namespace

std::string read_yaml_text(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  if (bytes.find('\0') != std::string::npos) return bytes;  // UTF-16, which the parser converts
  std::string text;
  int64_t open_brackets = 0;
  size_t number = 1;
  for (std::string_view rest = bytes; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (const std::string_view space = false_space_in(line, open_brackets > 0); !space.empty()) {
      throw InputError("{}:{}: YAML needs plain spaces where this line has {}", path.string(),
                       number, space);
    }
    for (const char letter : line.substr(0, line.find('#'))) {
      if (letter == '[' || letter == '{') ++open_brackets;
      if (letter == ']' || letter == '}') --open_brackets;
    }
    text.append(line);
    rest.remove_prefix(line.size());
    if (!rest.empty()) text.push_back('\n');
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
  }
  return text;
}

Settings read_yaml_settings(const std::filesystem::path& path) {
  Settings settings;
  try {
    for (const YAML::Node& document : YAML::LoadAll(read_yaml_text(path))) {
      if (document.IsNull()) continue;
      if (!document.IsMap()) throw InputError("{}: expected `key: value` lines", path.string());
      flatten(document, "", path.string(), 0, settings);
    }
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: {}", path.string(), error.mark.line + 1, error.msg);
  }
  return settings;
}

Settings parse_overrides(const std::vector<std::string>& words) {
  Settings settings;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) throw InputError("expected key=value, not '{}'", word);
    settings.push_back({word.substr(0, equals), word.substr(equals + 1), kCommandLine});
  }
  return settings;
}

std::string last_value(const Settings& settings, std::string_view key, std::string otherwise) {
  for (const Setting& setting : settings) {
    if (setting.key == key) otherwise = setting.value;
  }
  return otherwise;
}

Settings settings_from_json(const nlohmann::json& values, const std::string& origin) {
  Settings settings;
  for (const auto& [key, value] : values.items()) {
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_array()) text = list_text(value.get<std::vector<std::string>>());
    settings.push_back({key, std::move(text), origin});
  }
  return settings;
}

std::string list_differences(const nlohmann::json& earlier, const nlohmann::json& now) {
  // Stored text has had bytes that are not UTF-8 replaced, so values are compared in that form.
  const auto shown = [](const nlohmann::json& values, const std::string& key) -> std::string {
    if (!values.contains(key)) return "absent";
    return values[key].dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  nlohmann::json all = earlier;
  all.update(now);
  std::string lines;
  for (const auto& entry : all.items()) {
    const std::string was = shown(earlier, entry.key());
    const std::string is = shown(now, entry.key());
    if (was != is) lines += fmt::format("\n  {} was {} and is now {}", entry.key(), was, is);
  }
  return lines;
}

}  // namespace magnet
