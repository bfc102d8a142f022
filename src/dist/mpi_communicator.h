#pragma once

#include <mpi.h>

#include "dist/communicator.h"

namespace magnet {

// Throws with MPI's own description unless `status` is MPI_SUCCESS.
void check_mpi(int status, std::string_view call);

// Collectives over host memory.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm ranks);

  std::string_view name() const override { return "mpi"; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void all_reduce(void* data, size_t count, Element element) override;
  void broadcast(void* data, size_t bytes, int root) override;
  void barrier() override;

 private:
  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace magnet
