#pragma once

#include <filesystem>

#include "report/page.h"

namespace magnet::report {

// Each reads its folder alone, finished or not, and needs neither the data set nor a model.
Page run_page(const std::filesystem::path& run);
Page sweep_page(const std::filesystem::path& sweep);

// From what evaluate_side_by_side() gave. A run that is a folder adds its curves and its settings.
// The page's first table is the one that holds the figures and the tests.
Page comparison_page(const nlohmann::ordered_json& comparison);

}  // namespace magnet::report
