#pragma once

namespace magnet {

// Whether mpirun or srun started this process as a rank.
bool started_by_launcher();

// Throws InputError if srun started several tasks without MPI. They cannot find each other, and so
// would each do the whole job, into the same folder.
void refuse_unconnected_slurm_tasks();

}  // namespace magnet
