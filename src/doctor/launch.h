#pragma once

namespace magnet::doctor {

// How a launcher says that it started this process, whether or not MPI has heard of it.
struct Launch {
  int tasks = 1;
  int task = 0;
};

// Call before making the World. That refuses srun's tasks if they lack MPI, whereas the doctor must
// live to explain it, so their count is taken out of the environment.
Launch take_launch_from_environment();

}  // namespace magnet::doctor
