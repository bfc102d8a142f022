# shellcheck shell=bash
# The inside of a job: starts ranks, and requeues the job if they were stopped with work left.
set -euo pipefail

# shellcheck source=launch/common.sh
source "$MAGNET_ROOT/launch/common.sh"
note_stop_signals # at once, as modules can take long to load
# shellcheck source=slurm/lib/settings.sh
source "$MAGNET_ROOT/slurm/lib/settings.sh"
# shellcheck source=slurm/lib/commands.sh
source "$MAGNET_ROOT/slurm/lib/commands.sh"

# The last task of an array has the array's own number, which to scontrol means all of them.
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_JOB_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
restarts=${SLURM_RESTART_COUNT:-0}

report() { say "== $(date '+%F %T') job $job: $*"; }

threads=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$threads MKL_NUM_THREADS=$threads
configure_open_mpi slot

# Not `gpu`, which is also set in a job that preprocesses, and not where options ask for GPUs.
has_gpus=${SLURM_GPUS_PER_NODE:-}${SLURM_JOB_GPUS:-}
choose_commands "$has_gpus" "$SLURM_JOB_NUM_NODES" "$threads"
choose_lone_command "$has_gpus" $((threads * ${SLURM_NTASKS_PER_NODE:-1}))

# PMIx's other stores are files of the host, in a layout that changes with its version.
[[ -z $contained ]] || export PMIX_MCA_gds=${PMIX_MCA_gds:-hash}
if [[ $container_runtime == pyxis ]]; then
  # Enroot brings in the driver only on request, and fails at that on a node without one.
  export NVIDIA_VISIBLE_DEVICES=void NVIDIA_DRIVER_CAPABILITIES=compute,utility
  [[ -z $has_gpus ]] || NVIDIA_VISIBLE_DEVICES=all
fi

# With GPUs paid for, falling back to the CPU must be an error.
# shellcheck disable=SC2034 # for the batch scripts
device=${gpu:+train.device=cuda}

# sparing_helpers SRUN ARGS...
# srun would pass USR2 to every process of the step, and so kill the one that serves Apptainer's
# image. It goes to this node's tasks instead: one rank that is told to stop tells the others.
sparing_helpers() {
  trap : USR1 TERM INT HUP
  trap signal_tasks USR2
  "$@" &
  step=$!
  while kill -0 "$step" 2>/dev/null; do wait "$step" || :; done
  wait "$step"
}

signal_tasks() {
  local pid step_id task tasks=()
  while read -r pid _ step_id task _; do
    [[ ! $step_id.$task =~ ^[0-9]{1,9}\.[0-9]+$ ]] || tasks+=("$pid")
  done < <(scontrol listpids "$SLURM_JOB_ID" 2>/dev/null)
  kill -USR2 "${tasks[@]:-${step:-}}" 2>/dev/null || :
}

# resumable COMMAND...: returns if the command succeeds, and else ends or requeues the job.
resumable() {
  local status=0
  [[ $1 != srun || ! $container_runtime =~ apptainer|singularity ]] || set -- sparing_helpers "$@"
  supervise "$@" || status=$?
  ((status != 0)) || return 0
  # After a signal any status may come back, and a real error will recur without one.
  if [[ -z $stop_signal && $status -ne $STOPPED ]]; then
    report "failed with status $status"
    exit "$status"
  fi
  if ((restarts >= max_requeues)); then
    report "stopped after $restarts restart(s), which is max_requeues; submit it again to resume"
  else
    # Slurm knows why the job was stopped, and `Incomplete` lets it decide: a cancelled job stays
    # cancelled, and a preempted one that it has requeued already is left alone.
    report "stopped; it will be requeued unless Slurm has ended it"
    scontrol requeue Incomplete "$job" || report "not requeued; submit it again to resume"
  fi
  exit "$STOPPED"
}

# on_ranks ARGS...: runs `magnet ARGS...` on all the job's ranks.
on_ranks() { resumable "${start_ranks[@]}" "$program" "$@"; }

# alone ARGS...: runs it as one process.
alone() { resumable "${start_alone[@]}" "$program" "$@"; }

report "start $((restarts + 1)) on $SLURM_JOB_NODELIST," \
  "with $launcher${container_image:+ in $container_image}"
