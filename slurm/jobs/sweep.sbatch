#!/usr/bin/env bash
# slurm/submit sweep SWEEP.yaml data=DATA out=DIR [key=value...]
# One task of the array: a worker that runs trials until none is left for it.
#SBATCH --time=4:00:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

if [[ -z $contained ]]; then
  set -- "$@" --launcher "${start_ranks[*]@Q}"
else
  # A container has no srun. The worker, which Slurm counts as one task, starts a trial's ranks on
  # its own node, with an mpirun that must not turn to Slurm.
  export PRTE_MCA_ras=^slurm PRTE_MCA_plm=^slurm
  export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
fi
alone sweep "$1" ${device:+"$device"} "${@:2}" --work
