#pragma once

#include <filesystem>

#include "dist/watchdog.h"
#include "dist/world.h"

namespace magnet {

// Does work that ranks share, and ends the job if it stalls. The model is the one path that all of
// them are sure to see, so on several hosts they watch each other beside it. Where none was named
// it is empty, and they use the working folder, since an installation is no place for that. A
// collective.
template <class Work>
auto watched(World& world, const std::filesystem::path& model, double timeout_seconds, Work work) {
  Watchdog watchdog(world.communicator(), timeout_seconds);
  watchdog.watch_peers((is_directory(model) ? model : model.parent_path()) / "magnet-pulses-");
  const LongWork long_work;
  auto result = work();
  world.communicator().barrier();
  return result;
}

}  // namespace magnet
