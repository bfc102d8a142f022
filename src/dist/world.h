#pragma once

#include <memory>
#include <string_view>

#include "dist/communicator.h"

namespace magnet {

// The processes of one job. Under mpirun or srun it starts MPI; without a launcher it is this
// process alone and MPI is never touched. A program has one.
class World {
 public:
  World();
  ~World();

  // Collectives over host memory.
  Communicator& communicator() const { return *communicator_; }

  // This process's place among those on its machine.
  int local_rank() const { return local_rank_; }
  int local_size() const { return local_size_; }

  // Ends this rank's part in a job that succeeded.
  void finish();

  // Reports an error and makes sure that no rank is left waiting. An error that all ranks hit, such
  // as a bad config, is printed once; any other names its rank and aborts the job with `status`.
  void fail(std::string_view message, int status);

 private:
  struct Mpi;
  std::unique_ptr<Mpi> mpi_;
  std::unique_ptr<Communicator> communicator_;
  int local_rank_ = 0;
  int local_size_ = 1;
};

}  // namespace magnet
