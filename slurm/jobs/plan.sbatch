#!/usr/bin/env bash
# Follows the preprocessing of a pipeline with a sweep: FOLDER, then the pipeline's own arguments.
#SBATCH --nodes=1
#SBATCH --time=30:00

MAGNET_DATA_IS_READY=$1 exec "${MAGNET_ROOT:?slurm/pipeline submits this job}/slurm/pipeline" "${@:2}"
