#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "data/audit.h"

namespace magnet {

// What the data set in `folder` holds, as tables for people or as one JSON object.
std::string describe_dataset(const std::filesystem::path& folder, const std::optional<Audit>& audit,
                             bool as_json);

}  // namespace magnet
