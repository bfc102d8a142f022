#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"

namespace magnet::report {

using Json = nlohmann::ordered_json;

// An empty object if the run has not written the file.
inline Json read_object(const std::filesystem::path& path) {
  if (!exists(path)) return Json::object();
  Json object = Json::parse(read_file(path), nullptr, /*allow_exceptions=*/false);
  if (!object.is_object())
    throw InputError("{} is damaged: it is not a JSON object", path.string());
  return object;
}

// Without the torn last line of a run in progress.
inline std::vector<Json> read_rows(const std::filesystem::path& path) {
  std::vector<Json> rows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    Json row = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (row.is_object()) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace magnet::report
