# shellcheck shell=bash
# Finds mistakes on the login node, before a job has waited in the queue to find them.

# check_training CONFIG [key=value...]
check_training() {
  [[ -f ${1:-} ]] || refuse "the first argument must be a config, and '${1:-}' is not a file"
  local key
  for key in data out; do
    printf '%s\n' "${@:2}" | grep -q "^$key=." || grep -q "^$key:" "$1" || refuse "$key= is missing"
  done

  # magnet reads the whole config before the data, which may not exist yet. So with a sound config
  # and a data set that is certainly absent, that data set is its first complaint.
  local scratch complaint
  scratch=$(mktemp -d)
  complaint=$("$MAGNET_BUILD/magnet" train "$@" train.device=cpu train.backend=auto \
    "data=$scratch/absent" "out=$scratch/run" 2>&1) || :
  rm -rf "$scratch"
  [[ $complaint == *"$scratch/absent"* ]] || refuse "$complaint"
}
