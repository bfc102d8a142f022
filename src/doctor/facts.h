#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/options.h"

namespace magnet::doctor {

// What one rank finds around it.
struct RankFacts {
  std::string host;
  int local_rank = 0;
  std::vector<int> cores;  // on which it may run
  int job_cores = 0;       // that the job has on this host
  int threads = 1;         // with which it would train
  bool cuda_build = false;
  int job_gpus = 0;      // that the job has on this host, whatever CUDA sees
  int visible_gpus = 0;  // to CUDA
  // The one that it would take.
  int gpu_index = -1;
  std::string gpu_name;
  uint64_t gpu_identity = 0;
  bool gpu_has_bf16 = false;
  std::map<std::string, std::string> versions;
};

// A timed sum of known numbers over all ranks, as a training step makes it.
struct Exchange {
  std::string runtime;  // in the trainer's words
  int64_t bytes = 0;
  double seconds = 0;
  bool correct = false;
};

struct JobFacts {
  RuntimeOptions options;
  int launched_tasks = 1;  // as the launcher says; `ranks` are those that have found each other
  std::vector<RankFacts> ranks;
  std::optional<Exchange> exchange;
  bool under_slurm = false;
};

}  // namespace magnet::doctor
