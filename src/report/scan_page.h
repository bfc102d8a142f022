#pragma once

#include <cstddef>
#include <string>

#include "scan/scan.h"

namespace magnet::report {

// An overview, and the `top` groups with their code side by side. The HTML needs no other file and
// runs no script: its filters are rules of style.
std::string scan_page(const scan::Result& result, size_t top);

}  // namespace magnet::report
