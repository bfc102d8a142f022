# shellcheck shell=bash
# Puts jobs in the queue with the site's settings. Needs MAGNET_ROOT.

# Within an allocation, its description would pass into the new job and mislead srun and scontrol.
if [[ -n ${SLURM_JOB_ID:-} ]]; then
  for name in $(compgen -e); do
    case $name in
      SLURM_CONF* | SLURM_CLUSTERS | SLURM_JWT) ;;
      SLURM_* | SRUN_* | PMIX_* | PMI_*) unset "$name" ;;
    esac
  done
fi

# shellcheck source=launch/common.sh
source "$MAGNET_ROOT/launch/common.sh"
# shellcheck source=slurm/lib/settings.sh
source "$MAGNET_ROOT/slurm/lib/settings.sh"
export MAGNET_ROOT

# take_options WORD...: moves the leading options to `options`, and the rest to `arguments`.
# Some stand in for a setting of the site, and so hold for every job of a chain.
take_options() {
  options=()
  while [[ ${1:-} == -* ]]; do
    case $1 in
      --account=*) account=${1#*=} ;;
      --partition=*) partition=${1#*=} ;;
      --ntasks-per-node=*) ranks_per_node=${1#*=} ;;
      --*) options+=("$1") ;;
      *) refuse "write sbatch's options in their long form, such as --nodes=2, not $1" ;;
    esac
    shift
  done
  [[ $ranks_per_node =~ ^[1-9][0-9]*$ ]] || refuse "--ntasks-per-node takes a positive number"
  # shellcheck disable=SC2034
  arguments=("$@")
}

# enqueue JOB [SBATCH_OPTION...] -- ARGUMENT...
# Submits slurm/jobs/JOB.sbatch and leaves its number in `job_id`. Of equal options the last wins.
enqueue() {
  local job=$1 queue=$partition gpus='' log=%x-%j.log
  shift
  case $job in
    preprocess | plan | collect) queue=${cpu_partition:-$partition} ;;
    # Not --gpus-per-task, which hides the other GPUs from a rank and can break NCCL.
    *) gpus=${gpu:+$gpu:$ranks_per_node} ;;
  esac
  [[ $job != sweep ]] || log=%x-%A_%a.log

  # A GPU's rank has threads for the forward pass, the backward pass, NCCL and the next batches.
  local cpus=2
  [[ -z $gpus ]] || cpus=6

  local logs=$log_folder
  [[ $logs == /* ]] || logs=$PWD/$logs
  [[ $logs != *\\* ]] || refuse "Slurm cannot number logs in a path with a backslash: $logs"
  mkdir -p "$logs"

  local words=(
    --parsable --export=ALL "--job-name=$job" "--output=${logs//%/%%}/$log" --open-mode=append
    # B: signals the batch script, which alone knows how to reach the ranks under both launchers.
    --requeue "--signal=B:USR2@$save_seconds" --kill-on-invalid-dep=yes
    "--ntasks-per-node=$ranks_per_node" "--cpus-per-task=${cpus_per_rank:-$cpus}"
    ${account:+"--account=$account"} ${queue:+"--partition=$queue"}
    ${gpus:+"--gpus-per-node=${gpus#any:}"} "${sbatch_options[@]}"
  )
  while [[ $1 != -- ]]; do
    words+=("$1")
    shift
  done
  job_id=$(sbatch "${words[@]}" "$MAGNET_ROOT/slurm/jobs/$job.sbatch" "${@:2}")
  job_id=${job_id%%;*} # a cluster's name may follow
  [[ -n $job_id ]] || exit 0 # --test-only
  submitted+=("$job_id")
  say "$job: job $job_id"
}

# Half a chain is of no use, so if Slurm refuses a job, those before it are withdrawn.
submitted=()
withdraw_on_failure() {
  (($? != 0 && ${#submitted[@]} > 0)) || return 0
  say "cancelling job(s) ${submitted[*]}"
  scancel "${submitted[@]}"
}
trap withdraw_on_failure EXIT
