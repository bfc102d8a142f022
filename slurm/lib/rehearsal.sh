# shellcheck shell=bash
# shellcheck disable=SC2154 # queue.sh sets those
# Stands in for sbatch: asks Slurm whether it would take a job, and notes the job for a dry run.

rehearsed=()

# quoted WORD...: as one line that a shell reads back as those words.
quoted() {
  local word line=''
  for word; do
    [[ $word =~ ^[[:alnum:]_@%+=:,./-]+$ ]] || word=${word@Q}
    line+=${line:+ }$word
  done
  printf '%s' "$line"
}

# ask_slurm JOB SBATCH_ARGUMENT...
ask_slurm() {
  local answer
  if ! command -v sbatch >/dev/null; then
    [[ -n $dry_run ]] || refuse "there is no sbatch here; without Slurm, use launch/local.sh"
    say "$1: not shown to Slurm, as there is no sbatch here"
  elif ! answer=$(sbatch --test-only "${@:2}" 2>&1); then
    say "$answer"
    # The test also fails for a job that would only have to wait, as for drained nodes.
    [[ ! ${answer,,} =~ invalid|unrecognized|ambiguous|requires\ an\ argument ]] ||
      refuse "Slurm would refuse the job '$1', so nothing was submitted"
    say "$1: Slurm could not run this job at present, and may refuse it"
  fi
}

# rehearse JOB GPUS THREADS SBATCH_OPTION... -- SCRIPT ARGUMENT...: leaves a name in `job_id`.
rehearse() {
  local job=$1 gpus=$2 threads=$3 known=() nodes=1
  shift 3
  job_id=JOB$((${#rehearsed[@]} + 1))
  local options_given=()
  while [[ $1 != -- ]]; do
    options_given+=("$1")
    [[ $1 =~ ^--dependency=after[a-z]+:JOB[0-9]+$ ]] || known+=("$1")
    [[ $1 != --nodes=* || $1 == --nodes=1 ]] || nodes=2
    shift
  done
  shift
  [[ -z $checking || " ${known[*]} " == *" --test-only "* ]] || ask_slurm "$job" "${known[@]}" "$@"

  local note
  if [[ $job == plan ]]; then
    note="submits the jobs below once the data exists"
  elif [[ $job == collect || ($job == sweep && -n $contained) ]]; then
    choose_lone_command "$gpus" $((threads * ranks_per_node))
    note="runs $(quoted "${start_alone[@]}" "$program")"
  else
    choose_commands "$gpus" "$nodes" "$threads"
    note="runs $(quoted "${start_ranks[@]}" "$program")"
  fi
  rehearsed+=("# $job_id ($job) $note"$'\n'"$(quoted sbatch "${options_given[@]}" "$@")")
}
