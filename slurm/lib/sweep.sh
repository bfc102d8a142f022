# shellcheck shell=bash
# shellcheck disable=SC2154 # queue.sh sets those
# Plans a sweep and submits its jobs. Needs queue.sh and checks.sh.

# is_sweep_file FILE: it has a key of a sweep file, and is no config in which that word occurs.
is_sweep_file() {
  local keys='base|set|variants|grid|random|samples|sample_seed|seeds|ranks|halving'
  LC_ALL=C grep -qsE "^([^#]*[^[:alnum:]_.#])?($keys)[\"']?[[:space:]]*:" "$1" || return 1
  choose_checker
  ! "${local_magnet[@]}" train --check "$1" data=any out=any &>/dev/null
}

# number_in JSON KEY: the first value of that key.
number_in() {
  [[ $1 =~ \"$2\":\ *([0-9]+) ]] || refuse "there is no number '$2' in $1"
  echo "${BASH_REMATCH[1]}"
}

# size_sweep --check|--plan SWEEP.yaml ARGS...: sets `trials`, and a trial's `ranks` and `nodes`.
# Both check every trial. --plan checks them against the data too, and stores the plan.
size_sweep() {
  ask_magnet sweep "${@:2}" "$1" --json
  trials=$(number_in "$answer" trials)
  ranks=$(number_in "$answer" ranks)

  # A worker has room for one trial, spread evenly over as few nodes as hold it.
  nodes=$(((ranks + ranks_per_node - 1) / ranks_per_node))
  ((ranks % nodes == 0)) || refuse "a trial's $ranks ranks do not divide among $nodes nodes"
  [[ -z $contained ]] || ((nodes == 1)) ||
    refuse "in a container a trial must fit on one node, and $ranks ranks need $nodes"
}

# enqueue_sweep SWEEP.yaml ARGS...: leaves the number of the collecting job in `job_id`.
enqueue_sweep() {
  if [[ -z $rehearsing ]]; then
    size_sweep --plan "$@"
  elif [[ -z $checking ]]; then
    size_sweep --check "$@"
  fi
  local ranks_per_node=$((ranks / nodes)) word settings=()
  for word; do [[ $word == --retry ]] || settings+=("$word"); done # planning has acted on it

  # A worker runs many trials, so the array need not be as long as the sweep, which sites forbid.
  # Its second half waits behind the throttle, and takes over from workers that are lost.
  local workers=$((trials < 2 * sweep_at_once ? trials : 2 * sweep_at_once))
  enqueue sweep "--nodes=$nodes" "--array=1-$workers%$sweep_at_once" "${options[@]}" \
    -- "${settings[@]}"
  ranks_per_node=1
  enqueue collect "--dependency=afterany:$job_id" -- "${settings[@]}"
}
