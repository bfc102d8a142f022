# shellcheck shell=bash
# shellcheck disable=SC2154 # queue.sh sets those
# Plans a sweep and submits its jobs. Needs queue.sh.

# number_in JSON KEY: the first value of that key.
number_in() {
  [[ $1 =~ \"$2\":\ *([0-9]+) ]] || refuse "there is no number '$2' in $1"
  echo "${BASH_REMATCH[1]}"
}

# submit_sweep SWEEP.yaml ARGS...: leaves the number of the collecting job in `job_id`.
submit_sweep() {
  local ranks_per_node=$ranks_per_node
  local plan trials ranks word settings=()
  plan=$("$MAGNET_BUILD/magnet" sweep "$@" --plan --json) # checks every trial
  trials=$(number_in "$plan" trials)
  ranks=$(number_in "$plan" ranks)
  for word; do [[ $word == --retry ]] || settings+=("$word"); done # planning has acted on it

  # A worker has room for one trial, spread evenly over as few nodes as hold it.
  local nodes=$(((ranks + ranks_per_node - 1) / ranks_per_node))
  ((ranks % nodes == 0)) || refuse "a trial's $ranks ranks do not divide among $nodes nodes"
  ranks_per_node=$((ranks / nodes))

  # A worker runs many trials, so the array need not be as long as the sweep, which sites forbid.
  # Its second half waits behind the throttle, and takes over from workers that are lost.
  local workers=$((trials < 2 * sweep_at_once ? trials : 2 * sweep_at_once))
  enqueue sweep "--nodes=$nodes" "--array=1-$workers%$sweep_at_once" "${options[@]}" \
    -- "${settings[@]}"
  ranks_per_node=1
  enqueue collect "--dependency=afterany:$job_id" -- "${settings[@]}"
}
