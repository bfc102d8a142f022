#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>
#include <string>

#include "base/lease_holders.h"

// What a run or a sweep is doing, from its files alone. Nothing here writes, or needs LibTorch.
// docs/monitoring.md describes the fields.
namespace magnet::status {

using Json = nlohmann::ordered_json;

struct Status {
  Json json;
  std::string text;
};

bool is_run(const std::filesystem::path& folder);
Status of_run(const std::filesystem::path& folder);
// For a caller that has looked at the run's lease already.
Status of_run(const std::filesystem::path& folder, const std::optional<LeaseHolder>& holder);

Status of_sweep(const std::filesystem::path& folder);

// One line of a text.
std::string labelled(std::string_view label, std::string_view text);

}  // namespace magnet::status
