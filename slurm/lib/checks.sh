# shellcheck shell=bash
# Finds mistakes on the login node, before a job has waited in the queue to find them.

# check_training CONFIG [key=value...]
check_training() {
  [[ -f ${1:-} ]] || refuse "the first argument must be a config, and '${1:-}' is not a file"
  local complaint
  complaint=$("$MAGNET_BUILD/magnet" train --check "$@" 2>&1) || refuse "$complaint"
}
