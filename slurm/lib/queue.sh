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
# shellcheck source=slurm/lib/commands.sh
source "$MAGNET_ROOT/slurm/lib/commands.sh"
# shellcheck source=slurm/lib/rehearsal.sh
source "$MAGNET_ROOT/slurm/lib/rehearsal.sh"
export MAGNET_ROOT

# take_options WORD...: moves the leading options to `options`, and the rest to `arguments`.
# Some stand in for a setting of the site, and so hold for every job of a chain.
take_options() {
  options=() arguments=() dry_run='' checking=1
  local word
  for word; do # wherever it stands, so that it can be added to the end of a command
    if [[ $word == --dry-run ]]; then dry_run=1; else arguments+=("$word"); fi
  done
  set -- "${arguments[@]}"
  while [[ ${1:-} == -* ]]; do
    case $1 in
      --no-checks) checking='' ;;
      --account=*) account=${1#*=} ;;
      --partition=*) partition=${1#*=} ;;
      --ntasks-per-node=*) ranks_per_node=${1#*=} ;;
      --*=*) options+=("$1") ;;
      --account | --partition | --ntasks-per-node | --nodes | --time | --qos | --mem | --mem-per-* | \
        --constraint | --gres | --gpus | --gpus-per-* | --cpus-per-task | --array | --dependency | \
        --job-name | --nodelist | --exclude | --reservation)
        refuse "write an option and its value as one word: $1=${2:-VALUE}"
        ;;
      --*) options+=("$1") ;;
      *) refuse "write sbatch's options in their long form, such as --nodes=2, not $1" ;;
    esac
    shift
  done
  [[ $ranks_per_node =~ ^[1-9][0-9]*$ ]] || refuse "--ntasks-per-node takes a positive number"
  arguments=("$@")
}

# asks_for_nodes: whether the options ask for more than one node, or allow it.
asks_for_nodes() {
  local words=" ${sbatch_options[*]} ${options[*]}"
  [[ $words =~ .*\ (--nodes[=\ ]|-N\ ?)([^ ]+) && ! ${BASH_REMATCH[2]} =~ ^1(-1)?$ ]]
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
  local batch=("$MAGNET_ROOT/slurm/jobs/$job.sbatch" "${@:2}")
  if [[ -n $rehearsing ]]; then
    rehearse "$job" "$gpus" "${cpus_per_rank:-$cpus}" "${words[@]}" -- "${batch[@]}"
    return
  fi

  mkdir -p "$logs"
  job_id=$(sbatch "${words[@]}" "${batch[@]}")
  job_id=${job_id%%;*} # a cluster's name may follow
  [[ -n $job_id ]] || exit 0 # --test-only
  submitted+=("$job_id")
  say "$job: job $job_id"
}

# submit_jobs COMMAND...: COMMAND calls `enqueue`. It runs twice, and submits only the second time.
submit_jobs() {
  rehearsing=1
  "$@"
  if [[ -n $dry_run ]]; then
    printf '%s\n' "${rehearsed[@]}"
    say "dry run: nothing was submitted"
    return
  fi
  rehearsing=''
  "$@"
  printf '%s\n' "${submitted[@]}"
}

# Half a chain is of no use, so if Slurm refuses a job, those before it are withdrawn.
submitted=()
withdraw_on_failure() {
  (($? != 0 && ${#submitted[@]} > 0)) || return 0
  say "cancelling job(s) ${submitted[*]}"
  scancel "${submitted[@]}"
}
trap withdraw_on_failure EXIT
