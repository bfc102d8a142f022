#pragma once

#include <vector>

#include "base/table.h"

namespace magnet {

// The tables of a Report's analysis, from its JSON. A brief report may have none.
std::vector<Table> analysis_tables(const nlohmann::ordered_json& report);

}  // namespace magnet
