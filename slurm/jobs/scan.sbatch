#!/usr/bin/env bash
# slurm/submit scan [MODEL] DIR [OPTION...]
#SBATCH --nodes=1
#SBATCH --time=2:00:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

[[ -z $device || " $*" == *" --device"* ]] || set -- "$@" --device cuda
on_ranks scan "$@"
