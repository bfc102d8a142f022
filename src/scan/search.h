#pragma once

#include <cstddef>
#include <vector>

#include "scan/scan.h"
#include "scan/snippet.h"

namespace magnet::scan {

struct Hit {
  const Function* function = nullptr;
  float score = 0;
};

// The `top` functions that are most like the query, best first and without the query itself. They
// point into `read`. A collective, which stops as scan_trees does.
std::vector<Hit> search_tree(const Snippet& query, size_t top, const Options& options, World& world,
                             Result& read);

}  // namespace magnet::scan
