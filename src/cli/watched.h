#pragma once

#include <filesystem>

#include "dist/watchdog.h"
#include "dist/world.h"

namespace magnet {

// Does work that ranks share, and ends the job if it stalls. The model is the one path that all of
// them are sure to see, so they watch each other in a folder beside it. A collective.
template <class Work>
auto watched(World& world, const std::filesystem::path& model, double timeout_seconds, Work work) {
  Watchdog watchdog(world.communicator(), timeout_seconds);
  watchdog.watch_peers((is_directory(model) ? model : model.parent_path()) / ".scoring-ranks-");
  const LongWork long_work;
  auto result = work();
  world.communicator().barrier();
  return result;
}

}  // namespace magnet
