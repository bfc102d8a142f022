#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace magnet {

// One `key: value` as the user wrote it, before a Schema gives it a type.
struct Setting {
  std::string key;     // dotted, such as train.batch_size
  std::string value;   // a list is written [a,b]
  std::string origin;  // where to look for it, such as "fast.yaml:12"
};

inline constexpr const char* kCommandLine = "command line";  // an origin

// Later entries override earlier ones.
using Settings = std::vector<Setting>;

// The text of a YAML file, with plain line ends. Throws InputError at white space that looks like
// indentation and is none to a parser.
std::string read_yaml_text(const std::filesystem::path& path);

Settings read_yaml_settings(const std::filesystem::path& path);

// `key=value` words of a command line. The value is taken literally, so any path will do.
Settings parse_overrides(const std::vector<std::string>& words);

// The value that `key` ends up with, as the user wrote it, or else `otherwise`.
std::string last_value(const Settings& settings, std::string_view key, std::string otherwise = "");

// The inverse of Schema::values.
Settings settings_from_json(const nlohmann::json& values, const std::string& origin);

// Between two such objects: an indented line, after a line end, for each key whose value differs.
std::string list_differences(const nlohmann::json& earlier, const nlohmann::json& now);

}  // namespace magnet
