#!/usr/bin/env bash
# Usage: launch/mpirun-across-hosts.sh MPIRUN ARGS...
# Becomes that mpirun, and ends it if it outlives this host's ranks. After a link is cut, the ranks
# end at their deadline, but mpirun would wait for the lost host until TCP gives up.
set -euo pipefail

readonly PATIENCE=15 # seconds in which the ranks of a finished job have left on all hosts

watch() {
  local last_seen=''
  while sleep 0.5 && kill -0 $$ 2>/dev/null; do
    if pgrep --parent $$ --exact magnet >/dev/null; then
      last_seen=$SECONDS
    elif [[ -n $last_seen ]] && ((SECONDS - last_seen >= PATIENCE)); then
      echo "another host has not answered for $PATIENCE s since this one's ranks ended" >&2
      # At the third TERM, Open MPI 5 cleans up and exits without waiting for the others.
      for signal in TERM TERM TERM KILL; do
        kill "-$signal" $$ 2>/dev/null || break
        sleep 0.5
      done
      return
    fi
  done
}

(watch >/dev/null &) # orphaned, so that mpirun has no child that it does not know
exec "$@"
