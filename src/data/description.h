#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "data/audit.h"
#include "data/graph_sizes.h"

namespace magnet {

// What the data set in `folder` holds, as tables for people or as one JSON object.
std::string describe_dataset(const std::filesystem::path& folder, const std::optional<Audit>& audit,
                             const std::vector<GraphSize>& sizes, bool as_json);

}  // namespace magnet
