# shellcheck shell=bash
# shellcheck disable=SC2154 # settings.sh sets those
# Turns the site's settings into the words that start magnet, on the host or in a container.

# `contained` is set if the program exists only in a container, be it the wrapper's.
contained=$container_runtime$program
if [[ -n $contained ]]; then
  program=${program:-/opt/magnet/bin/magnet}
else
  # The login node's own hardware says nothing about the compute nodes'.
  if [[ -n $gpu ]]; then choose_build cuda; else choose_build cpu; fi
  program=$MAGNET_BUILD/magnet
fi

# Pyxis also takes a name in a registry, from which it tells a file by the first character.
if [[ -n $container_image && $container_image != /* ]]; then
  if [[ $container_runtime != pyxis || -e $container_image || $container_image == *.sqsh ]]; then
    container_image=$PWD/$container_image
  fi
fi

# Folders keep their paths in the container. A link needs its target too.
mounted=()
mount_folder() {
  local path other
  for path in "$(realpath -ms -- "$1")" "$(realpath -m -- "$1")"; do
    [[ $path != *[,:\\]* && ($container_runtime != pyxis || $path != *[[:space:]]*) ]] ||
      refuse "$container_runtime cannot mount $path, because of a separator in its name"
    for other in "${mounted[@]}"; do [[ $path/ != "$other"/* ]] || continue 2; done
    mounted+=("$path")
  done
}
if [[ -n $container_runtime ]]; then
  for name in "${container_mounts[@]}" "$PWD" "$MAGNET_ROOT"; do mount_folder "$name"; done
fi

# choose_entry GPUS: sets `enter`, the words that lead into the container, and `step_options`,
# which are srun's. GPUS is empty where there are none.
choose_entry() {
  local path pairs=''
  for path in "${mounted[@]}"; do pairs+=${pairs:+,}$path:$path; done
  enter=() step_options=("${srun_options[@]}")
  case $container_runtime in
    apptainer | singularity)
      enter=("$container_runtime" exec ${1:+--nv} --bind "$pairs" --pwd "$PWD"
        "${container_options[@]}" "$container_image")
      ;;
    pyxis)
      step_options+=("--container-image=$container_image" "--container-mounts=$pairs"
        "--container-workdir=$PWD" "${container_options[@]}")
      ;;
  esac
}

# choose_commands GPUS NODES THREADS
# `start_ranks` is followed by `program`, and starts it on all the job's ranks.
choose_commands() {
  choose_entry "$1"
  # Both launchers take the number of ranks from the allocation.
  if [[ $launcher == srun ]]; then
    # Not every version of srun inherits the CPUs of a task. Once a rank has ended, the rest get
    # half a minute: killed at once, they would hide its exit status behind their own.
    start_ranks=(srun ${mpi:+"--mpi=$mpi"} "--cpus-per-task=$3" --kill-on-bad-exit=0 --wait=30
      "${step_options[@]}")
  else
    start_ranks=(mpirun)
    [[ -n $contained ]] || start_ranks=("$(<"$MAGNET_BUILD/mpiexec.path")")
    (($2 == 1)) || start_ranks=("$MAGNET_ROOT/launch/mpirun-across-hosts.sh" "${start_ranks[@]}")
  fi
  start_ranks+=("${enter[@]}" "${wrapper[@]}")
}

# choose_lone_command GPUS CPUS
# `start_alone` is followed by `program`, and starts one process that is no rank.
# shellcheck disable=SC2034
choose_lone_command() {
  start_alone=()
  [[ -n $contained ]] || return 0
  choose_entry "$1"
  start_alone=(srun --mpi=none --nodes=1 --ntasks=1 --ntasks-per-node=1 "--cpus-per-task=$2"
    "${step_options[@]}" "${enter[@]}" "${wrapper[@]}")
}
