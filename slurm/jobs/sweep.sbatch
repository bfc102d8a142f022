#!/usr/bin/env bash
# slurm/submit sweep SWEEP.yaml data=DATA out=DIR [key=value...]
# One task of the array: a worker that runs trials until none is left for it.
#SBATCH --time=4:00:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

resumable "$MAGNET_BUILD/magnet" sweep "$1" ${device:+"$device"} "${@:2}" \
  --work --launcher "${start_ranks[*]@Q}"
