// The World of a Python process. It is alone even if a launcher started many, each of which may be
// a worker of a search or a rank of a job that is not ours.

#include "dist/world.h"

namespace magnet {

struct World::Mpi {};

World::World() : communicator_(std::make_unique<SoloCommunicator>()) {}

World::~World() = default;

}  // namespace magnet
