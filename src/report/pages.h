#pragma once

#include <filesystem>

#include "report/page.h"

namespace magnet::report {

// Each reads its folder alone, finished or not, and needs neither the data set nor a model.
Page run_page(const std::filesystem::path& run);
Page sweep_page(const std::filesystem::path& sweep);

}  // namespace magnet::report
