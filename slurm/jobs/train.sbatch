#!/usr/bin/env bash
# slurm/submit train CONFIG data=DATA out=RUN [key=value...]
#SBATCH --nodes=1
#SBATCH --time=4:00:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

on_ranks train "$1" ${device:+"$device"} "${@:2}"
