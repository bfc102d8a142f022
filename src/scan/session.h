#pragma once

#include <functional>

#include "dist/world.h"
#include "scan/appraiser.h"
#include "scan/scan.h"

namespace magnet::scan {

struct Session {
  Communicator& ranks;
  Cache& cache;
  const LoadedModel* model = nullptr;  // null, as the next is, if the options name none
  Appraiser* appraiser = nullptr;
  bool is_general = false;          // the model's architecture
  bool has_new_neighbours = false;  // in the cache
};

// Reads the trees into `result`, calls `work` and saves the cache. A stop signal cuts that short:
// the cache is saved, and all ranks throw Stopped. A collective.
void work_on_trees(const Options& options, World& world, Result& result,
                   const std::function<void(Session&)>& work);

}  // namespace magnet::scan
