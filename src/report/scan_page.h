#pragma once

#include "report/page.h"
#include "scan/scan.h"

namespace magnet::report {

// The `top` groups, with their closest pairs side by side.
Page scan_page(const scan::Result& result, size_t top);

}  // namespace magnet::report
