#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace magnet {

// Ids come from file names and tables in any encoding; bytes that are not UTF-8 are replaced.
inline std::string json_line(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace magnet
