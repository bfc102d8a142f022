# shellcheck shell=bash
# The inside of a job: starts ranks, and requeues the job if they were stopped with work left.
set -euo pipefail

# shellcheck source=launch/common.sh
source "$MAGNET_ROOT/launch/common.sh"
note_stop_signals # at once, as modules can take long to load
# shellcheck source=slurm/lib/settings.sh
source "$MAGNET_ROOT/slurm/lib/settings.sh"

# The last task of an array has the array's own number, which to scontrol means all of them.
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_JOB_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
restarts=${SLURM_RESTART_COUNT:-0}

report() { say "== $(date '+%F %T') job $job: $*"; }

threads=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$threads MKL_NUM_THREADS=$threads
configure_open_mpi slot

# Both launchers take the number of ranks from the allocation.
if [[ $launcher == srun ]]; then
  # Not every version of srun inherits the CPUs of a task. Once a rank has ended, the rest get half
  # a minute: killed at once, they would hide its exit status behind their own.
  start_ranks=(srun --mpi=pmix "--cpus-per-task=$threads" --kill-on-bad-exit=0 --wait=30)
else
  start_ranks=("$(<"$MAGNET_BUILD/mpiexec.path")")
  if ((SLURM_JOB_NUM_NODES > 1)); then
    start_ranks=("$MAGNET_ROOT/launch/mpirun-across-hosts.sh" "${start_ranks[@]}")
  fi
fi

# With GPUs paid for, falling back to the CPU must be an error.
# shellcheck disable=SC2034 # for the batch scripts
device=${gpu:+train.device=cuda}

# resumable COMMAND...: returns if the command succeeds, and else ends or requeues the job.
resumable() {
  local status=0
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
on_ranks() { resumable "${start_ranks[@]}" "$MAGNET_BUILD/magnet" "$@"; }

report "start $((restarts + 1)) on $SLURM_JOB_NODELIST, with $launcher"
