#include "dist/launcher.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"

namespace magnet {

bool started_by_launcher() {
  constexpr std::array kRankVariables = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
  return std::ranges::any_of(kRankVariables,
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

void refuse_unconnected_slurm_tasks() {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (tasks != nullptr && std::string_view(tasks) != "1") {
    throw InputError("srun started {} tasks without MPI: use `srun --mpi=pmix`, or mpirun", tasks);
  }
}

}  // namespace magnet
