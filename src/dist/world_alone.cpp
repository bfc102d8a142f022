// The World of a program that no launcher started. It links no MPI, whose libraries take 0.4 s to
// load where they include UCX.

#include "base/log.h"
#include "dist/launcher.h"
#include "dist/world.h"

namespace magnet {

struct World::Mpi {};

World::World() : communicator_(std::make_unique<SoloCommunicator>()) {
  refuse_unconnected_slurm_tasks();
}

World::~World() = default;

void World::finish() {}

void World::fail(std::string_view message, int /*status*/) {
  log_info("magnet: {}", message);
}

}  // namespace magnet
