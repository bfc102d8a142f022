#!/usr/bin/env bash
# slurm/submit --nodes=N train-multinode CONFIG data=DATA out=RUN [key=value...]
#SBATCH --nodes=2
#SBATCH --time=4:00:00

# sbatch runs a copy of this file, so only the environment says where the others are.
# shellcheck source=slurm/lib/job.sh
source "${MAGNET_ROOT:?submit this job with slurm/submit}/slurm/lib/job.sh"

# Each start may get other nodes. Their placement and network go into the log first.
placement=()
for word; do
  case ${word%%=*} in
    train.device | train.precision | train.backend | train.share_gpus | train.threads)
      placement+=("$word")
      ;;
  esac
done
on_ranks doctor ${device:+"$device"} "${placement[@]}"
on_ranks train "$1" ${device:+"$device"} "${@:2}"
