#pragma once

#include <cstddef>
#include <vector>

#include "scan/ranking.h"

namespace magnet::scan {

// The `top` functions that are most like the query, best first and without the query itself. They
// point into `read`. A collective, which stops as scan_trees does.
std::vector<Hit> search_tree(const Snippet& snippet, size_t top, const Options& options,
                             World& world, Result& read);

}  // namespace magnet::scan
