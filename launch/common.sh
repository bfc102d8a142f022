# shellcheck shell=bash
# What the local launcher and the Slurm jobs share: the build, Open MPI's settings, and stopping.

# magnet's exit status when it was stopped, and the same command will resume.
readonly STOPPED=75

say() { printf '%s\n' "$*" >&2; }

refuse() {
  say "$*"
  exit 2
}

# choose_build cpu|cuda: makes MAGNET_BUILD an absolute path, by default that of this variant.
# Installed scripts have one program, whichever is asked for.
choose_build() {
  local build=$MAGNET_ROOT/build/$1 target=build
  [[ $MAGNET_ROOT != */share/magnet || -f $MAGNET_ROOT/CMakeLists.txt ]] ||
    build=${MAGNET_ROOT%/share/magnet}/libexec/magnet
  build=${MAGNET_BUILD:-$build}
  [[ $1 == cpu ]] || target=cuda
  [[ -x $build/magnet ]] || refuse "$build/magnet is missing: run 'make $target' first"
  [[ $build == /* ]] || build=$PWD/$build
  export MAGNET_BUILD=$build
}

# configure_open_mpi MAPPING
# The settings travel in the environment, where other MPIs ignore them and the user's own win.
configure_open_mpi() {
  export PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-$1}
  # Ranks are not bound, because magnet divides the cores among them itself.
  export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}
  export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
  if [[ $EUID -eq 0 ]]; then # as in most containers
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  fi
}

# From the call on, `stop_signal` names the last signal that asked this shell to stop.
stop_signal=
note_stop_signals() {
  local signal
  for signal in USR1 USR2 TERM INT HUP; do
    # shellcheck disable=SC2064 # the name is meant to be expanded now
    trap "stop_signal=$signal" "$signal"
  done
}

# supervise COMMAND...
# Runs a launcher and returns its status. It turns each signal that asks for a stop into USR2, which
# mpirun and srun pass on: given TERM or INT, they would kill the ranks before these have saved.
supervise() {
  note_stop_signals
  [[ -z $stop_signal ]] || return "$STOPPED"
  "$@" &
  supervised=$!

  local status=0 pause=1 due=0
  while kill -0 "$supervised" 2>/dev/null; do
    if [[ -z $stop_signal ]]; then
      wait "$supervised" || : # a signal ends the wait too
    elif ((SECONDS >= due)); then
      # A launcher that has not yet started its ranks drops the signal, so it is repeated.
      kill -USR2 "$supervised" 2>/dev/null || :
      due=$((SECONDS + (pause *= 2)))
    else
      sleep 0.1 || :
    fi
  done
  wait "$supervised" || status=$?

  # USR2 kills what has nothing to save: a launcher that is starting, preprocess and eval.
  if [[ -n $stop_signal && $status -eq $((128 + $(kill -l USR2))) ]]; then status=$STOPPED; fi
  return "$status"
}
