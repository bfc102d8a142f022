#!/usr/bin/env bash
# slurm/submit [--nodes=N] doctor
#SBATCH --nodes=1
#SBATCH --time=10:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

on_ranks doctor ${device:+"$device"} "$@"
