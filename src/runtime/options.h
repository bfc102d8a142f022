#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/schema.h"

namespace magnet {

inline const Schema::Words kDevices = {"auto", "cpu", "cuda"};
inline const Schema::Words kPrecisions = {"auto", "fp32", "bf16", "fp64"};
inline const Schema::Words kBackends = {"auto", "mpi", "nccl"};
inline constexpr int64_t kMostThreads = 1024;

struct RuntimeOptions {
  std::string device = "auto";
  std::string precision = "auto";
  std::string backend = "auto";
  int64_t threads = 0;  // of each rank; zero shares out the cores
  double nccl_timeout_seconds = 600;
  bool share_gpus = false;  // whether ranks of a Slurm job may
  bool group_attention = true;

  void declare(Schema& schema) {
    schema.text("train.device", device, kDevices).may_change(Change::in_sweep);
    schema.text("train.precision", precision, kPrecisions).may_change(Change::on_resume);
    schema.text("train.backend", backend, kBackends).may_change(Change::in_sweep);
    schema.integer("train.threads", threads, 0, kMostThreads).may_change(Change::in_sweep);
    schema.real("train.nccl_timeout_seconds", nccl_timeout_seconds, kPositive)
        .may_change(Change::in_sweep);
    schema.flag("train.share_gpus", share_gpus).may_change(Change::in_sweep);
    schema.flag("train.group_attention", group_attention).may_change(Change::in_sweep);
  }
};

}  // namespace magnet
