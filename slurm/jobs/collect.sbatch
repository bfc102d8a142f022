#!/usr/bin/env bash
# Follows the array of a sweep, however its workers ended, and writes the results.
#SBATCH --nodes=1
#SBATCH --time=30:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

alone sweep "$@" --collect
